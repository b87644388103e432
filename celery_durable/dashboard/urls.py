"""Mount with `path("durable/", include("celery_durable.dashboard.urls"))`."""

from django.urls import path

from celery_durable.dashboard import actions, responses
from celery_durable.dashboard.pages import (
    bulk,
    erase,
    erase_many,
    event,
    events,
    execution,
    execution_list,
    failures,
    limits,
    value,
    verify,
)

app_name = "celery_durable"

# Ids and keys travel in the query, since no path can hold ".." or every slash. No route has a
# slash either, which is how `responses.link` finds the mount point.
urlpatterns = [
    path("", execution_list.execution_list, name="executions"),
    path("failures", failures.failures, name="failures"),
    path("bulk", bulk.ask, name="bulk"),
    path("apply", bulk.apply, name="apply"),
    path("execution", execution.execution, name="execution"),
    path("events", events.events, name="events"),
    path("event", event.event, name="event"),
    path("limits", limits.limit_list, name="limits"),
    path("value", value.value, name="value"),
    path("send", actions.send, name="send"),
    path("cancel", actions.cancel, name="cancel"),
    path("retry", actions.retry, name="retry"),
    path("pass-on", actions.pass_on, name="pass-on"),
    path("verify", verify.verify, name="verify"),
    path("erase", erase.confirm_execution, name="erase"),
    path("delete", erase.erase_execution, name="delete"),
    path("delete-many", erase_many.erase, name="delete-many"),
    path("erase-event", erase.confirm_event, name="erase-event"),
    path("delete-event", erase.erase_event, name="delete-event"),
    *(path(name, responses.asset, {"name": name}) for name in responses.ASSETS),
]
