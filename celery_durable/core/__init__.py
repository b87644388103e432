"""The rules of an execution. It imports neither Celery nor SQLAlchemy."""
