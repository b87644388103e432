"""`executions.ask`: send an event, then wait with the process's watcher for its reply."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from celery_durable.backends.db.sql import Row
from celery_durable.backends.events.log import identity_of
from celery_durable.backends.output import questions
from celery_durable.backends.store import SqlStore
from celery_durable.core.durations import Duration, parse_duration
from celery_durable.core.engine.replay import is_in_a_body
from celery_durable.core.events import make_envelope
from celery_durable.core.logs import subject
from celery_durable.core.records import Start
from celery_durable.core.states import ENDED, Status
from celery_durable.errors import EventValidationError, NoReplyError, UsageError, WaitTimeoutError
from celery_durable.runtime.client.merging import recipient
from celery_durable.runtime.client.sender import send_now
from celery_durable.runtime.client.waiting import await_for, wait_for
from celery_durable.runtime.runtime import Runtime


class _Question(NamedTuple):
    identity: str
    #: None if it was sent to a signature, and so may be passed from one execution to the next.
    execution_id: str | None


class _Answer(NamedTuple):
    """A reply's stored value or error, or else why there will be none."""

    value: str | None = None
    error: str | None = None
    problem: str | None = None
    execution_id: str | None = None
    #: The stored error that ended that execution.
    cause: str | None = None


class Ask:
    """Making one sends its event. Then `wait` or `wait_async` gives the reply."""

    def __init__(
        self,
        runtime: Runtime,
        to: object,
        event: object,
        payload: object,
        timeout: Duration | None,
        event_id: object,
    ) -> None:
        self._runtime, store = runtime, runtime.store
        self._timeout = None if timeout is None else parse_duration(timeout, "timeout")
        _check_caller(store, to)
        to = recipient(runtime.app, store.values, _id_of(to))
        self._envelope = envelope = make_envelope(store.values, event, payload, to, event_id)
        self._question = _Question(
            identity_of(envelope), None if envelope.start else envelope.addressee
        )
        self._to = Start.load(envelope.start).task if envelope.start else str(envelope.addressee)
        # Once its event has been pruned, only the reply shows that this is a repeat.
        if event_id is None or not questions.read_replies(store, [self._question.identity]):
            with suppress(EventValidationError):  # The wait finds that too, whenever it happens.
                send_now(runtime, envelope)

    def wait(self) -> Any:
        asked = (self._runtime, _look, self._question, self._timeout)
        return self._outcome(wait_for(*asked, about=self._to, hurry=True))

    async def wait_async(self) -> Any:
        asked = (self._runtime, _look, self._question, self._timeout)
        return self._outcome(await await_for(*asked, about=self._to, hurry=True))

    def _outcome(self, answer: _Answer | None) -> Any:
        values, name, event_id = (
            self._runtime.store.values,
            self._envelope.name,
            self._envelope.event_id,
        )
        if answer is None:
            raise WaitTimeoutError(
                f"{self._to!r} has not replied to the event {name!r} within {self._timeout:g} s. "
                f"The event stays sent. To wait on, ask again with event_id={event_id!r}.",
                event=name,
                event_id=event_id,
            )
        if answer.problem is not None:
            raise NoReplyError(
                f"The event {name!r} with the id {event_id!r} will get no reply. {answer.problem}",
                event=name,
                event_id=event_id,
                execution_id=answer.execution_id,
            ) from (values.load_failure(answer.cause) if answer.cause else None)
        if answer.error is not None:
            error = values.load_failure(answer.error)
            if isinstance(error, WaitTimeoutError):
                error.event_id = None  # It is the answer, so there is nothing to ask again with.
            raise error
        return values.load_to_show(answer.value)


def _id_of(to: object) -> object:
    """An `AsyncResult` or an `Execution` stands for its id. A signature is a dict."""
    return to if isinstance(to, dict) or hasattr(to, "delay") else getattr(to, "id", to)


def _check_caller(store: SqlStore, to: object) -> None:
    if to is None:
        raise UsageError("ask needs an execution's id or a signature. A broadcast has no reply.")
    if store.in_transaction():
        raise UsageError(
            "ask was called inside an open transaction, so its event could not be seen before it "
            "had timed out. Ask after the commit, or outside atomic() and using(). With Django's "
            "ATOMIC_REQUESTS, decorate the view with @transaction.non_atomic_requests."
        )
    if is_in_a_body():
        raise UsageError(
            "ask was called in a durable task's body, where each replay would ask again. Call it "
            "in a step, with event_id=ctx.idempotency_key(key). Or, to hold no worker meanwhile, "
            "use ctx.send_event and wait for an event in return."
        )
    if subject.get() is not None and str(_id_of(to)) == subject.get():
        raise UsageError(
            "An execution cannot ask itself: it could not take the event while this call waits. "
            "Call the function that would answer."
        )


def _look(store: SqlStore, asked: Collection[_Question]) -> dict[_Question, _Answer]:
    """One statement, until some event has been pruned or has lost its addressee."""
    fates = questions.read_fates(store, {each.identity for each in asked})
    answers, doubtful = {}, {}
    for question in asked:
        fate = fates.get(question.identity)
        if fate is not None and (answer := _plain_answer(fate)):
            answers[question] = answer
        elif fate is None or _has_lost_its_addressee(question, fate):
            doubtful[question] = fate
    return answers | _resolve(store, doubtful) if doubtful else answers


def _plain_answer(fate: Row) -> _Answer | None:
    if fate.value or fate.error:
        return _Answer(fate.value, fate.error)
    if reason := fate.refusal or fate.rejection:  # An addressed event is offered to one wait only.
        problem = f"It was rejected: {reason} It then needs a new event_id."
        return _Answer(problem=problem, execution_id=fate.addressee)
    return None


def _has_lost_its_addressee(question: _Question, fate: Row) -> bool:
    # An id may yet be started, but a signature's execution was started with the event.
    is_pruned = fate.status is None and question.execution_id is None
    return (fate.status in ENDED or is_pruned) and not fate.may_move


def _resolve(store: SqlStore, doubtful: dict[_Question, Row | None]) -> dict[_Question, _Answer]:
    """The replies are read last, so that none is missed that came before an end."""
    ids = {each: fate.addressee if fate else each.execution_id for each, fate in doubtful.items()}
    ends = questions.read_ends(store, set(filter(None, ids.values())))
    delegates = questions.latest_delegates(store, ends)
    replies = questions.read_replies(store, {each.identity for each in doubtful})
    answers = {}
    for question, fate in doubtful.items():
        execution_id = ids[question]
        end, started = ends.get(execution_id or ""), delegates.get(execution_id or "")
        is_delegated = started and (fate is None or (fate.was_taken and started >= fate.sent_at))
        if reply := replies.get(question.identity):
            answers[question] = _Answer(reply.value, reply.error)
        elif end is not None and not is_delegated:
            answers[question] = _after_end(store, end, fate)
        elif fate is not None and fate.status is None:
            problem = (
                f"The execution {execution_id!r} has been pruned, with any reply that it gave."
            )
            answers[question] = _Answer(problem=problem, execution_id=execution_id)
    return answers


def _after_end(store: SqlStore, end: Row, fate: Row | None) -> _Answer:
    without = "replying to it" if fate is None or fate.was_taken else "taking it"
    how = "was cancelled" if end.status == Status.CANCELLED else f"has {end.status}"
    problem = f"The execution {end.id!r} {how} without {without}"
    cause = None if end.status == Status.COMPLETED else end.error
    problem += f": {store.values.describe_failure(cause)}" if cause else "."
    return _Answer(problem=problem, execution_id=end.id, cause=cause)
