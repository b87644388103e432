"""The Celery tasks that the library defines: durable ones, and the dispatcher."""
