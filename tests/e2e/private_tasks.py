"""For workers alone. The tests define the same tasks on their own app."""

from tests.support import private_tasks
from tests.support.worker_app import app

private_tasks.define(app)
