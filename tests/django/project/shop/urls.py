from django.db import transaction
from django.http import HttpResponse
from django.urls import path

from celery_durable import aio, send_event
from shop.tasks import PAID, listen


def form(request):
    listen.apply_async(task_id="from-view")
    send_event.delay("note", request.POST, to="from-view")
    if "fail" in request.POST:
        raise ValueError("the view failed")
    return HttpResponse()


def webhook(request):
    send_event.delay(PAID, request.body)
    return HttpResponse()


@transaction.non_atomic_requests
async def unhurried(request):
    await aio.send_event("note", "from async")
    return HttpResponse()


urlpatterns = [path("form", form), path("webhook", webhook), path("async", unhurried)]
