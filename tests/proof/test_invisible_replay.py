"""A task does the same straight through as when it is replayed after every checkpoint.

Even the straight play replays after a wait, so each play is also checked by itself: all passes of
a try see the same, values come back whole, a retry clears its cause, and every undo runs.
"""

import contextlib

import pytest
from hypothesis import example, given, settings

from tests.proof.replay.programs import places, programs
from tests.proof.replay.remote import Remote
from tests.proof.replay.stage import Stage
from tests.support.databases import fresh_database


@pytest.fixture(scope="module")
def cast():
    with fresh_database("sqlite", None) as url, contextlib.ExitStack() as stack:
        stage = stack.enter_context(contextlib.closing(Stage(url)))
        others = [stack.enter_context(contextlib.closing(Remote(url, seed))) for seed in (1, 2)]
        yield stage, [Stage.deliver_here, *others]


def program(*block, days=()):
    return {"block": block, "argument": ONE, "members": list("abcdef"), "days": days}


ONE = ["plain", 1]
UNDOABLE = ["step", ONE, 0, None, {"undo": True}]
FLAKY = ["step", ONE, 1, "plain", {"undo": False}]
REFUSED = ["step", ONE, 1, "made_at_run_time", {"undo": False}]
ZONED = ["step", ["zoned", "Europe/Berlin", 9], 0, None, {"undo": True}]
CHAINED = ["step", ONE, 1, "while_handling", {"undo": False}]
SLEEP = ["sleep", "from_the_clock"]
FORMS = [["def"], ["async"], ["def", "async", "async"], ["async", "def", "def"]]
OFFER = ["send", "offer", True, ONE]


# The examples make sure that the quick profile, whatever it draws, holds one of each hard kind.
@given(programs, places)
@example(program(*(["loop", each, list("abcdef"), True] for each in ("step", "argument"))), [1, 2])
@example(program(["wait", "offer", None], SLEEP, SLEEP, days=[[OFFER]]), [0, 1])
@example(program(["retry", [FLAKY], [UNDOABLE], "6h"], days=[[["cancel"]]]), [1, 2])
@example(program(["retry", [["call", [UNDOABLE, FLAKY], ONE, None]], [], 0]), [0, 1, 2])
@example(program(["catch", [REFUSED], [UNDOABLE], True], ZONED, ["fail"]), [1, 1, 2])
@example(program(["retry", [FLAKY], [UNDOABLE], 0], UNDOABLE, ["patched"]), [0])
@example(program(["catch", [REFUSED], [UNDOABLE], True], UNDOABLE), [1, 0])
@example(program(["retry", [["hold", [UNDOABLE, FLAKY, SLEEP]]], [], 0], ["fail"]), [0, 1])
@example(program(["catch", [["catch", [FLAKY], [CHAINED], True]], [], False], SLEEP), [0])
@settings(max_examples=settings().max_examples // 4)
def test_replay_is_invisible(cast, program, places):
    stage, workers = cast
    straight = stage.play(program)
    # A deploy may change it between `def` and `async def`, at any checkpoint.
    forms = FORMS[len(repr(program)) % len(FORMS)]
    assert stage.play(program, [workers[place] for place in places], forms) == straight
