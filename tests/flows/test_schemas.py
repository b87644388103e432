import dataclasses

import pydantic
import pytest

from celery_durable import (
    EventValidationError,
    UnknownEventError,
    define_event,
    send_event,
)
from celery_durable.core import events


class Doubled(pydantic.BaseModel):
    n: int

    @pydantic.field_validator("n")
    @classmethod
    def double(cls, n):
        return n * 2


@dataclasses.dataclass
class Plain:
    n: int


@pytest.fixture(autouse=True)
def definitions(monkeypatch):
    known = {}
    monkeypatch.setattr(events, "_definitions", known)
    return known


@pytest.fixture
def number():
    return define_event("number", Doubled)


@pytest.fixture
def reader(rig, number):
    @rig.task
    def reader(ctx):
        wait = ctx.subscribe("number", number)
        ctx.sleep("before", "1m")
        first = wait.wait().payload.n
        ctx.sleep("after", 0.001)
        return first

    return reader


def finish(rig, result):
    rig.advance("1m")
    rig.advance("1s")
    return result.get()


@pytest.mark.parametrize("payload", [{"n": 2}, Doubled(n=2)], ids=["dict", "model"])
def test_a_bad_payload_is_refused_and_a_good_one_is_transformed_once(rig, reader, number, payload):
    result = rig.run(reader)
    with pytest.raises(EventValidationError, match=r"'n'.*valid integer"):
        send_event.delay(number, {"n": "many"})
    assert not rig.queue
    send_event.delay("number", payload)
    assert finish(rig, result) == 4


def test_the_dispatcher_rejects_what_the_sender_could_not_check(rig, reader):
    result = rig.run(reader)
    bad = rig.app.send_task(send_event.name, ["number", {"n": "many"}])
    good = rig.app.send_task(send_event.name, ["number", {"n": 2}])
    assert finish(rig, result) == 4
    assert good.get()["matched"] == 1
    with pytest.raises(EventValidationError):
        bad.get()


@pytest.mark.parametrize("addressed", [False, True])
def test_the_waiter_rejects_what_nobody_checked_and_misses_no_event(
    rig, reader, definitions, addressed
):
    result = rig.run(reader)
    definitions.clear()
    for n in ("many", "more", 2, 3):
        send_event("number", {"n": n}, to=result.id if addressed else None)
    assert finish(rig, result) == 4


def test_a_wait_goes_on_after_rejecting_its_only_event(rig, reader, definitions):
    result = rig.run(reader)
    definitions.clear()
    send_event("number", None)
    rig.advance("1m")
    assert result.state == "WAITING"
    send_event("number", {"n": 2})
    assert finish(rig, result) == 4


def test_a_dataclass_instance_is_validated_too(memory_rig):
    with pytest.raises(EventValidationError):
        send_event(define_event("plain", Plain), Plain("many"))


def test_strict_mode_refuses_an_undefined_name(memory_rig, number):
    memory_rig.app.conf.durable_strict_events = True
    with pytest.raises(UnknownEventError, match="Did you mean 'number'"):
        send_event.delay("numbr", {"n": 1})
    assert send_event("number", {"n": 1})["status"] == "unmatched"
