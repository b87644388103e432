"""The steps of docs/upgrading.md, with the first release's own code and runs in flight."""

import re

import pytest
import sqlalchemy as sa

from tests.release.fleet import outcomes
from tests.release.fleet.outcomes import LEDGER
from tests.release.fleet.processes import SenderError
from tests.release.fleet.rollout import Rollout

OLD, NEW = ({"sender": release, "runner": release} for release in ("old", "new"))
#: Who begins a cohort and who finishes it, while both releases run.
SIDE_BY_SIDE = [
    (NEW, {"sender": "new", "dispatcher": "old", "runner": "new"}),
    ({"sender": "old", "runner": "new", "how": "delay"}, {"sender": "old", "runner": "new"}),
    ({"sender": "new", "runner": "old", "how": "delay"}, {"sender": "new", "runner": "old"}),
    (OLD, {"sender": "old", "dispatcher": "new", "runner": "old"}),
    (NEW, {"sender": "old", "runner": "other"}),
    (OLD, {"sender": "new", "runner": "other"}),
]


@pytest.fixture
def rollout(database_url, redis_server):
    with Rollout(database_url, redis_server) as rollout:
        yield rollout
        print(rollout.logs()[-20_000:])  # noqa: T201


def test_each_release_finishes_what_the_other_began(rollout):
    old, new = rollout.senders["old"], rollout.senders["new"]
    assert (old.release(), new.release()) == ("old", "new")
    rollout.workers["old"].start()
    rollout.begin("cohort-a", **OLD)
    rollout.begin("cohort-b", **OLD)
    rollout.relay.stopped.add("cohort-c")
    old.start("cohort-c")
    old.start_one("held", "in_a_step")
    rollout.until(lambda: rollout.effects.entries("held.in_a_step", "held"), "a step to begin")

    with pytest.raises(SenderError, match=r"at revision 0001, not \d+\. Run: .*durable migrate"):
        new.start_one("refused", "sleep")
    assert new.verify(rollout.live_ids()) == []
    new.migrate()
    rollout.effects.open_gate("held.in_a_step", "held")
    rollout.until(lambda: rollout.effects.entries("held.in_a_step", "last"), "the step to end")

    rollout.workers["new"].start()
    assert new.check_workers().count("runs the first release") == 1
    rollout.finish("cohort-a", **NEW)
    runners = {"cohort-a": ("old", "new"), "cohort-b": ("old", "new"), "cohort-c": ("new", "old")}
    for number, (begin, finish) in enumerate(SIDE_BY_SIDE):
        rollout.begin(cohort := f"cohort-{number}", **begin)
        rollout.finish(cohort, **finish)
        runners[cohort] = begin["runner"], finish["runner"]

    rollout.stop("old")
    rollout.finish("cohort-b", **NEW, dispatcher="new")
    rollout.begin("cohort-c", **NEW)

    rollout.stop("new")  # A rollback.
    rollout.workers["old"].start()
    rollout.finish("cohort-c", **OLD)

    rollout.until(lambda: not rollout.live_ids(), "every execution to end")
    assert rollout.effects.names("held.in_a_step") == ["first", "held", "last"]
    for cohort, (first, last) in runners.items():
        done = outcomes.effects_of(rollout.effects, cohort)
        assert {key: tuple(name for name, _ in each) for key, each in done.items()} == (
            outcomes.EFFECTS
        )
        other = "new" if first == "old" else "old"
        assert done["subscribed"] == [("first", first), ("last", last.replace("other", other))]
    booked = sorted(rollout.read(sa.select(LEDGER)))
    assert booked == sorted(f"{cohort}.transaction" for cohort in runners)
    complaints = re.findall(r"(?:ERROR|CRITICAL)/.*", rollout.logs())
    assert [line for line in complaints if "DeclinedError" not in line] == []
