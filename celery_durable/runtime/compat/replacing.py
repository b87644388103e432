"""Stepping in where a task changes its own canvas, and counting a chord's new member only once."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from celery import Task
from kombu.utils.encoding import bytes_to_str

from celery_durable.runtime.compat import require
from celery_durable.runtime.compat.chords import is_redis, lifetime_of

require("celery:Task", "replace", "on_replace", "add_to_chord")

#: What `RedisBackend.add_to_chord` does, unless the member is noted as counted already.
_COUNT_ONCE = """
if redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) == 1 then redis.call('INCR', KEYS[2]) end
if ARGV[3] ~= '0' then redis.call('EXPIRE', KEYS[1], ARGV[3]) end
"""
_UNCOUNT_ONCE = "if redis.call('HDEL', KEYS[1], ARGV[1]) == 1 then redis.call('DECR', KEYS[2]) end"


def divert(method: str, field: str, instead: Callable[..., Any]) -> None:
    """For a request that has `field`, call `instead(its value, task, ...)` in the method's place.

    It patches every task, because a plain one can run inside an execution too.
    """
    usual = getattr(Task, method)

    @functools.wraps(usual)
    def call(self: Task, *args: Any, **kwargs: Any) -> Any:
        value = getattr(self.request, field, None)
        if value is None:
            return usual(self, *args, **kwargs)
        return instead(value, self, *args, **kwargs)

    setattr(Task, method, call)


@dataclass(frozen=True)
class Additions:
    """The members that one execution has added to a chord, each under a mark of its own."""

    backend: Any
    group_id: str
    execution_id: str

    def count(self, mark: str, child_id: str) -> None:
        """Make the chord wait for one more. On Redis, a repeat changes only `child_id`."""
        backend = self.backend
        if not is_redis(backend):
            backend.add_to_chord(self.group_id, backend.app.AsyncResult(child_id or mark))
            return
        lifetime = int(lifetime_of(backend) or 0)
        backend.client.eval(_COUNT_ONCE, 2, *self._keys(), mark, child_id, lifetime)

    def uncount(self, mark: str) -> None:
        if is_redis(self.backend):
            self.backend.client.eval(_UNCOUNT_ONCE, 2, *self._keys(), mark)

    def children(self) -> dict[str, str]:
        """The id under each mark, but for members that are not to be children."""
        noted = self.backend.client.hgetall(self._keys()[0]) if is_redis(self.backend) else {}
        return {bytes_to_str(mark): bytes_to_str(child) for mark, child in noted.items() if child}

    def _keys(self) -> list[bytes]:
        ends = (f".added-by-{self.execution_id}", ".t")
        return [self.backend.get_key_for_group(self.group_id, end) for end in ends]
