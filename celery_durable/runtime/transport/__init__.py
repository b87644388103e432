"""Talking to Celery's broker and result backend."""
