"""Add `"celery_durable.django"` to `INSTALLED_APPS`, and the store is the `default` database."""
