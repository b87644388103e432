"""The glue between the store and Celery."""
