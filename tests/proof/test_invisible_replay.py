"""A task does the same straight through as when it is replayed after every checkpoint.

Even the straight play replays after a wait, so each play is also checked by itself: all passes of
a try see the same, values come back whole, a retry clears its cause, and every undo runs.
"""

import contextlib

import pytest
from hypothesis import given, settings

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


@given(programs, places)
@settings(max_examples=settings().max_examples // 2)
def test_replay_is_invisible(cast, program, places):
    stage, workers = cast
    straight = stage.play(program)
    assert stage.play(program, [workers[place] for place in places]) == straight
