import pytest

from tests.chaos.audit import (
    BAD_UNDO,
    BADLY_MERGED,
    HELD_UP,
    LOST,
    NOT_ONCE,
    OUT_OF_ORDER,
    OVERFULL,
    RAN_AGAIN,
    STUCK,
    TAKEN_OVER,
    TWO_OUTCOMES,
    WRONG,
    Audit,
)
from tests.chaos.witness import TIMED_OUT


def entry(name, in_pass=1, owner="x", **fields):
    return {"owner": owner, "name": name, "pid": in_pass, "value": {"pass": in_pass, **fields}}


def ran(in_pass):
    return entry("ran", in_pass, key="k")


def saw(outcome, in_pass=1, kind="step"):
    return entry("saw", in_pass, key="k", kind=kind, outcome=outcome)


def waits(timeout=None):
    return entry("waits", key="k", expected="a", timeout=timeout)


def broken_rules(log, status="completed", ledger=()):
    """Entries are one second apart, and the result is the first outcome."""
    entries = [{**item, "time": second} for second, item in enumerate(log)]
    seen = [item["value"] for item in reversed(log) if item["name"] == "saw"]
    seen = [value for value in seen if "outcome" in value]
    result = {value["key"]: value["outcome"] for value in seen}
    audit = Audit(entries, {"x": (status, result)}, ledger)
    return [rule for rule, found in audit.violations.items() if found]


FROZEN = [entry("pass", 2), entry("freeze", owner="faults", pids=[2]), ran(1), saw("a")]
SENT = entry("sent", owner="world", reference="a")
HEALTHY = entry("ran", key="k", once="holding the GIL")
WATCHED = entry("watched", owner="faults", stall="s", seconds=1, expected={"a task": ["y", "k"]})
THROUGH = entry("saw", owner="y", key="k")


def reads(*outcomes):
    """From a stream that was sent "a" and then "b"."""
    return [
        item
        for key, outcome in zip("ab", outcomes, strict=True)
        for item in (
            entry("waits", key=key, expected=key, timeout=None),
            entry("saw", key=key, kind="wait", outcome=outcome),
        )
    ]


LOGS = {
    "step cut short": ([ran(1), ran(2), saw("a", 2)], []),
    "step run once recorded": ([ran(1), saw("a"), ran(2)], [RAN_AGAIN]),
    "step overwritten": ([ran(1), ran(2), saw("a"), saw("b", 2)], [RAN_AGAIN]),
    "step in a frozen hand": ([*FROZEN, ran(2)], []),
    "frozen worker goes on": ([*FROZEN, ran(2), entry("end", 2)], [RAN_AGAIN]),
    "parallel steps in a frozen hand": (
        [*FROZEN, *[entry("ran", 2, key="k", parallel=True)] * 2],
        [],
    ),
    "another worker was frozen": ([*FROZEN, ran(3)], [RAN_AGAIN]),
    "two outcomes": ([waits(), saw("a", 1, "wait"), saw(TIMED_OUT, 2, "wait")], [TWO_OUTCOMES]),
    "another's event": ([waits(), saw("b", 1, "wait")], [WRONG]),
    "event in time ignored": ([waits(1.5), SENT, saw(TIMED_OUT, 1, "wait")], [LOST]),
    "late event ignored": ([waits(0.5), SENT, saw(TIMED_OUT, 1, "wait")], []),
    "sleep cut short": ([entry("sleeps", key="k", seconds=5), saw(None, 1, "sleep")], [WRONG]),
    "events in order": (reads("a", "b"), []),
    "event overtaken": (reads("b", "a"), [OUT_OF_ORDER]),
    "event given twice": (reads("a", "a"), [OUT_OF_ORDER]),
    "healthy step run once": ([HEALTHY, saw("a")], []),
    "healthy step taken over": ([HEALTHY, HEALTHY, saw("a")], [TAKEN_OVER]),
    "work through a stall": ([THROUGH, WATCHED], []),
    "work through only once healed": ([WATCHED, THROUGH], [HELD_UP]),
    "work never through": ([WATCHED], [HELD_UP]),
    "work begun but not through": (
        [entry("ran", owner="y", key="k"), entry("saw", owner="y", key="earlier"), WATCHED],
        [HELD_UP],
    ),
}


@pytest.mark.parametrize(("log", "rules"), LOGS.values(), ids=LOGS)
def test_the_audit_flags_just_what_the_guarantees_forbid(log, rules):
    assert broken_rules(log) == rules


@pytest.mark.parametrize(("status", "rule"), [(None, LOST), ("waiting", STUCK), ("failed", WRONG)])
def test_the_audit_flags_an_execution_that_did_not_complete(status, rule):
    assert broken_rules([], status) == [rule]


@pytest.mark.parametrize(
    ("status", "undone", "rules"),
    [
        ("failed", "bba", []),
        ("failed", "b", [BAD_UNDO]),
        ("failed", "ab", [BAD_UNDO]),
        ("failed", "bab", [RAN_AGAIN]),
        ("completed", "ba", [BAD_UNDO]),
    ],
)
def test_the_audit_wants_undos_newest_first_and_only_after_a_bad_end(status, undone, rules):
    log = [
        entry("pass", ends=status),
        *(entry("saw", key=key, kind="step", outcome=key, undoable=True) for key in "ab"),
        *(entry("ran", key=f"undo {key}", undoes=key) for key in undone),
    ]
    assert broken_rules(log, status) == rules


@pytest.mark.parametrize("tokens", ["a", "", "aa", "ab", "b"])
def test_the_audit_wants_just_the_recorded_row_of_a_transaction(tokens):
    log = [entry("saw", key="k", kind="step", outcome="a", booked=True)]
    ledger = [("x", "k", token) for token in tokens]
    assert broken_rules(log, ledger=ledger) == ([] if tokens == "a" else [NOT_ONCE])


def test_the_audit_flags_a_child_that_was_started_twice():
    log = [entry("pass", owner=owner, origin="parent/key") for owner in "xy"]
    assert Audit(log, dict.fromkeys("xy", ("completed", {}))).violations[NOT_ONCE]


@pytest.mark.parametrize(("order", "is_over"), [("+a -a +b +a", False), ("+a +b -a", True)])
def test_the_audit_flags_a_map_that_is_over_its_bound(order, is_over):
    names = {"+": "joins", "-": "leaves"}
    log = [entry(names[sign], owner=child, map="m", bound=1) for sign, child in order.split()]
    assert bool(Audit(log, {}).violations[OVERFULL]) == is_over


def took(owner, position, number):
    return entry("took", owner=owner, position=position, number=number, reference=number, by="s")


HOLDS = {owner: entry("holds", owner=owner, value=1) for owner in "ab"}


@pytest.mark.parametrize(
    ("log", "is_bad"),
    [
        ([took("a", 0, 0), took("a", 0, 0), took("a", 1, 1), took("b", 0, 2)], False),
        ([took("a", 0, 0), took("b", 0, 0)], True),
        ([took("a", 0, 0), took("a", 1, 0)], True),
        ([took("a", 0, 1), took("a", 1, 0)], True),
        ([HOLDS["a"], entry("lets go", owner="a"), HOLDS["b"], HOLDS["a"]], False),
        ([HOLDS["a"], HOLDS["b"]], True),
    ],
)
def test_the_audit_flags_what_is_badly_merged(log, is_bad):
    assert bool(Audit(log, {}).violations[BADLY_MERGED]) == is_bad
