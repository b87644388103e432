"""Mount with `path("durable/", include("celery_durable.dashboard.urls"))`."""

from django.urls import path

from celery_durable.dashboard import actions, responses
from celery_durable.dashboard.pages import events, execution, execution_list, limits, value

app_name = "celery_durable"

# Ids and keys travel in the query, since no path can hold ".." or every slash. No route has a
# slash either, which is how `responses.link` finds the mount point.
urlpatterns = [
    path("", execution_list.execution_list, name="executions"),
    path("execution", execution.execution, name="execution"),
    path("events", events.events, name="events"),
    path("limits", limits.limit_list, name="limits"),
    path("value", value.value, name="value"),
    path("send", actions.send, name="send"),
    path("cancel", actions.cancel, name="cancel"),
    path("retry", actions.retry, name="retry"),
    *(path(name, responses.asset, {"name": name}) for name in responses.ASSETS),
]
