"""Add `"celery_durable.django"` to `INSTALLED_APPS`, and the store is the `default` database.

Through PgBouncer, the store sets `assume_role` in each of its transactions. Under django-tenants,
`migrate_schemas` creates the store on the database's own search path, whatever `PUBLIC_SCHEMA_NAME`
is, and the command line sends from the public schema.
"""
