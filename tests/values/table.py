"""A row of the tables, and what a task sees of it."""

import contextlib
import json
import logging
import os
import re
import subprocess
import sys
from collections.abc import Callable
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import NamedTuple

from celery_durable import SerializationError
from tests.support.rig import RiggedHarness

#: A released worker fails an execution in which it meets any other.
RELEASED_TAGS = {
    *("datetime", "date", "time", "timedelta", "decimal", "uuid", "bytes", "tuple", "set"),
    *("frozenset", "dict", "enum", "object", "namedtuple", "root", "pydantic", "kombu"),
}
#: In two parts, because a traceback shows the source.
SECRET = "hunter" + "2"


class Row(NamedTuple):
    #: The step's function.
    make: Callable
    #: What a task might do with the step's result or exception.
    probe: Callable = repr
    #: The path that the one warning names, if something is lost.
    loses: str | None = None
    #: The path and a part of the fix, if the result is refused.
    refused: tuple[str, str] | None = None


class Seen(NamedTuple):
    plain: str
    passes: list[str]
    runs: int
    warnings: list[str]
    stored: str


def throw(error):
    raise error


def _outcome(call, probe):
    try:
        value = call()
    except SerializationError as error:
        return f"refused at {error.path}: {error}"
    except BaseException as error:
        if type(error).__module__.startswith("celery_durable"):
            raise
        return f"raised {type(error).__name__}: {probe(error)!r}"
    return repr(probe(value))


@contextlib.contextmanager
def warnings():
    handler, logger = BufferingHandler(1000), logging.getLogger("celery_durable")
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)


def see(rig, row):
    """Probe it in plain Python, on the pass that runs the step, and on a replay."""
    passes, runs, stored = [], [], []

    def make():
        runs.append(1)
        return row.make()

    @rig.task
    def task(ctx):
        passes.append(_outcome(lambda: ctx.step("make", make), row.probe))
        ctx.sleep("nap", "1h")
        record = ctx._pass.history.get("make")
        stored.append(record.result or record.error)

    with warnings() as logged:
        result = rig.run(task)
        rig.advance("1h")
    assert rig.get(result).status == "completed", rig.get(result).error.traceback
    plain = "" if row.refused else _outcome(row.make, row.probe)
    return Seen(plain, passes, len(runs), [each.getMessage() for each in logged], stored[0])


def check(row, seen):
    assert seen.runs == 1
    assert set(re.findall('"__type__":"(\\w+)"', seen.stored)) <= RELEASED_TAGS
    if row.refused:
        path, fix = row.refused
        assert seen.passes == [seen.passes[0]] * 2
        assert seen.passes[0].startswith(f"refused at {path}: {path} "), seen.passes
        assert fix in seen.passes[0], seen.passes
    else:
        assert seen.passes == [seen.plain] * 2, (seen.passes, seen.plain)
    paths = [warning.partition(" is a ")[0] for warning in seen.warnings]
    assert paths == ([row.loses] if row.loses else []), seen.warnings


def in_memory():
    return contextlib.closing(RiggedHarness("memory://"))


def run_module(name, *args, **environment):
    """Run it in a new process, and give the JSON that it prints."""
    done = subprocess.run(
        [sys.executable, "-m", name, *args],
        cwd=Path(__file__).parents[2],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
