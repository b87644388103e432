"""All that importing this library does to Celery."""

from celery_durable.runtime.client import merging
from celery_durable.runtime.compat import apps, canvas, chords, endings, log_lines
from celery_durable.runtime.passes import culprits, errbacks, maps, replacing
from celery_durable.runtime.tasks import decorator, dispatcher
from celery_durable.runtime.worker import bootsteps, revokes


def install() -> None:
    apps.on_every_app(dispatcher.register)
    apps.on_every_app(decorator.register_builtin)
    canvas.before_errback(errbacks.with_failure)
    canvas.after_map(maps.redirect)
    canvas.before_freeze(merging.refuse_in_canvas)
    canvas.place_eager_ids()
    chords.lengthen_lifetime()
    endings.before_signal(culprits.amend_signal)
    log_lines.install()
    replacing.install()
    revokes.install()
    bootsteps.install()
