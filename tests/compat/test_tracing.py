"""What tracing relies on in SQLAlchemy and Celery."""

import pytest
import sqlalchemy as sa
from celery import Celery
from celery.exceptions import Ignore

from celery_durable.runtime.compat import wrapped_calls
from celery_durable.runtime.compat.listeners import mute


def test_a_muted_engine_is_hidden_from_those_who_listen_to_every_engine():
    heard, muted, other = [], sa.create_engine("sqlite://"), sa.create_engine("sqlite://")
    mute(muted)

    def listener(connection, *_):
        heard.append(connection.engine)

    sa.event.listen(sa.Engine, "before_cursor_execute", listener)
    try:
        for engine in (muted, other):
            with engine.connect() as connection:
                connection.execute(sa.text("SELECT 1"))
            engine.dispose()
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", listener)
    assert heard == [other]


@pytest.mark.parametrize("afterwards", [lambda: "a result", lambda: 1 / 0])
def test_a_park_reaches_celery_whatever_sentrys_wrapper_does(afterwards):
    def nothing():
        pass

    def wrapper(self):
        assert wrapped_calls.hold_back(self, Ignore())
        return afterwards()

    with Celery(set_as_current=False) as app:
        wrapped, other = (app.task(nothing, name=name, lazy=False, shared=False) for name in "ab")
        wrapped._sentry_is_patched = True
        for task in (wrapped, other):
            type(task).__call__ = wrapper
            wrapped_calls.enclose(task)
        assert not wrapped_calls.hold_back(other, Ignore())
        assert wrapped.apply().state == "IGNORED"
