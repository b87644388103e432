"""Asking the store which ids are executions, for a caller that may have no need of the store."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future

from celery_durable.backends.db.sql import chunks
from celery_durable.backends.reads.executions import Selection, find_executions
from celery_durable.backends.store import SqlStore
from celery_durable.runtime import framework

#: Long enough for a healthy store, so that what is found is dealt with before the call returns.
PATIENCE_SECONDS = 0.5

Found = Future[list[str]]


class Lookout:
    """One thread at most. It is no daemon, so that a script which ends loses no answer."""

    def __init__(self, store: SqlStore) -> None:
        self._store, self._pid = store, os.getpid()
        self._lock = threading.Lock()
        self._questions: list[tuple[list[str], Found]] = []
        self._is_busy = self._is_late = False

    @classmethod
    def of(cls, store: SqlStore) -> Lookout:
        lookout: Lookout | None = vars(store).get("_lookout")
        if lookout is None or lookout._pid != os.getpid():
            lookout = vars(store)["_lookout"] = cls(store)
        return lookout

    def ask(self, ids: list[str], if_late: Callable[[Found], object]) -> list[str]:
        """The executions among them. If the store is slow: none, and `if_late` gets the answer."""
        found, answered = Found(), threading.Event()
        found.add_done_callback(lambda _: answered.set())
        with self._lock:
            if not self._is_busy and not self._start():
                return ids
            self._questions.append((ids, found))
            self._is_busy, patience = True, 0 if self._is_late else PATIENCE_SECONDS
        if answered.wait(patience):
            return found.result()
        with self._lock:
            self._is_late = self._is_busy
        found.add_done_callback(if_late)
        return []

    def _start(self) -> bool:
        try:
            threading.Thread(
                target=self._serve, name="celery-durable-lookout", daemon=False
            ).start()
        except RuntimeError:  # The interpreter is exiting, so any of the ids may be one.
            return False
        return True

    def _serve(self) -> None:
        try:
            while questions := self._take():
                self._answer(questions)
        finally:
            framework.current.leave_thread()

    def _take(self) -> list[tuple[list[str], Found]]:
        with self._lock:
            questions, self._questions = self._questions, []
            if not questions:
                self._is_busy = self._is_late = False
            return questions

    def _answer(self, questions: list[tuple[list[str], Found]]) -> None:
        """All at once, so that an outage costs one timeout however many have piled up."""
        try:
            stored = {
                row.id
                for some in chunks([one for ids, _ in questions for one in ids])
                for row in find_executions(self._store, Selection(ids=some), len(some))
            }
        except Exception as error:
            for _, found in questions:
                found.set_exception(error)
        else:
            for ids, found in questions:
                found.set_result([one for one in ids if one in stored])
