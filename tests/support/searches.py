"""Asking `executions.list`."""

from celery_durable import executions


def ids(rig, *args, **filters):
    return [each.id for each in executions.list(*args, **filters, app=rig.app)]
