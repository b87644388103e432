"""What `make conformance` lets pass is little, and is in the manual."""

from pathlib import Path

from tests.conformance import known


def test_each_known_difference_is_stated_and_they_are_few():
    page = (Path(__file__).parents[2] / "docs" / "celery.md").read_text(encoding="utf-8")
    text = " ".join(page.split())

    assert len(set(known.KNOWN)) == len(known.KNOWN) <= 15
    assert [words for words in known.DIFFERENCES.values() if words not in text] == []
