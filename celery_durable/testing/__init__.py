"""Testing durable tasks with no broker and no worker."""

from celery_durable.testing.explorer import explore
from celery_durable.testing.harness import Harness

__all__ = ["Harness", "explore"]
