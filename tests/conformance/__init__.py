"""Celery's own integration suite, run on durable tasks: `make conformance`."""
