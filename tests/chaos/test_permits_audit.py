import pytest

from tests.chaos.audit import OVER_LIMIT, Audit


def log_of(story, concurrency=None, per_second=None):
    """Run "a1" is the first of holder "a". It asks "?", begins "+", ends "-", is recorded "="."""
    terms = {"gate": "g", "concurrency": concurrency, "per_second": per_second}
    for number, (sign, holder, run) in enumerate(story.split()):
        name = {"?": "asks", "+": "ran", "-": "worked", "=": "saw", ".": "idle"}[sign]
        token = holder + run
        value = {"pass": token, "token": token, "kind": "step", "outcome": token}
        value["uses"] = [{**terms, "holder": holder}]
        yield {"owner": holder, "name": name, "value": value, "time": number * 0.3}


@pytest.mark.parametrize(
    ("story", "terms", "is_over"),
    [
        ("+a1 -a1 +b1 =a1 -b1 =b1", (1, None), False),
        ("+a1 +b1 -a1 -b1 =a1 =b1", (1, None), True),
        ("+a1 +b1 -a1 -b1 =a1 =b1", (2, None), False),
        ("+a1 -a1 =a1 +b1 -b1 =b1 +a2 -a2 =a2", (1, None), True),  # Between two steps of a block.
        ("+a1 +a2 -a2 =a2 +b1 -a1 -b1 =b1", (1, None), False),  # The first was frozen.
        ("?a1 +a1 ?b1 +b1", (None, 1), True),
        ("?a1 +a1 ?b1 +b1", (None, 2), False),
        ("?a1 +a1 ... ?b1 +b1", (None, 1), False),
        ("?a1 ... ... ?b1 +a1 +b1", (None, 1), False),  # The first was slow to begin.
    ],
)
def test_the_audit_flags_just_what_a_limit_forbids(story, terms, is_over):
    assert bool(Audit(list(log_of(story, *terms)), {}).violations[OVER_LIMIT]) == is_over


def test_the_audit_flags_what_a_limit_has_left_in_the_store():
    assert not Audit([], {}, left={"durable_tickets": 1}).passed
