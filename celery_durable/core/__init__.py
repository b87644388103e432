"""The rules of an execution. Imports neither Celery nor SQLAlchemy."""
