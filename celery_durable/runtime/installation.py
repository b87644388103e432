"""All that importing this library does to Celery."""

from celery_durable.runtime.compat import apps, chords
from celery_durable.runtime.tasks import decorator, dispatcher
from celery_durable.runtime.worker import bootsteps, revokes


def install() -> None:
    apps.on_every_app(dispatcher.register)
    apps.on_every_app(decorator.register_builtin)
    chords.lengthen_lifetime()
    revokes.install()
    bootsteps.install()
