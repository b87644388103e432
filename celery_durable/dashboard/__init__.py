"""The dashboard: include `urls` in a Django project, or run `celery durable dashboard`."""
