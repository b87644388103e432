"""Every patch of Celery or SQLAlchemy, and every use of their private names or behaviour.

Each module first requires the names that it uses. `tests/compat` tests what it relies on.
"""
