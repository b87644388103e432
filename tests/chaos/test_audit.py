import pytest

from tests.chaos.audit import BAD_UNDO, LOST, NOT_ONCE, RAN_AGAIN, STUCK, TWO_OUTCOMES, WRONG, Audit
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
    result = {value["key"]: value["outcome"] for value in seen}
    audit = Audit(entries, {"x": (status, result)}, ledger)
    return [rule for rule, found in audit.violations.items() if found]


FROZEN = [entry("pass", 2), entry("freeze", owner="faults", pids=[2]), ran(1), saw("a")]
SENT = entry("sent", owner="world", reference="a")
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
