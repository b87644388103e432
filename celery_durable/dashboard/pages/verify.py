"""Replaying one execution against this server's code. That runs code, so it counts as an action."""

from __future__ import annotations

import socket
import sys

from django.http import HttpResponse

from celery_durable import executions
from celery_durable.backends.reads.executions import SUMMARY, get_execution
from celery_durable.core.logs import logger
from celery_durable.dashboard.access import action
from celery_durable.dashboard.responses import render
from celery_durable.dashboard.visit import Visit


@action
def verify(visit: Visit) -> HttpResponse:
    row = get_execution(visit.store, visit.required("id"), SUMMARY)
    name = row.plain_task or row.task
    if name not in visit.app.tasks:  # A web server has imported only the tasks that it starts.
        visit.app.loader.import_default_modules()
    findings = executions.verify(row.id, app=visit.app)
    logger.info("Dashboard: %r verified %r: %d finding(s).", visit.who, row.id, len(findings))
    module = sys.modules.get(getattr(visit.app.tasks.get(name), "__module__", ""))
    shown = {
        "execution": row,
        "task": name,
        "findings": findings,
        "host": socket.gethostname(),
        "file": getattr(module, "__file__", None),
    }
    return render(visit, "verify.html", shown)
