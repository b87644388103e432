import re
from pathlib import Path

TESTS = Path(__file__).parents[1]
PAGE = (TESTS.parent / "docs" / "guarantees.md").read_text()
NAMED_TEST = re.compile(r"`([\w/]+\.py)::(\w+)`")


def test_the_tests_that_the_page_names_exist():
    named = NAMED_TEST.findall(PAGE)
    assert len(named) == PAGE.count("::")
    assert not [name for path, name in named if f"def {name}(" not in (TESTS / path).read_text()]


def test_every_promise_has_its_limits_and_a_test():
    _, *promises = PAGE.split("\n### ")
    assert promises
    for promise in promises:
        assert "**Limits.**" in promise
        assert NAMED_TEST.search(promise)
