"""A replay in a new process, which has another hash seed and has made no class yet."""

import pytest

from tests.values.resumed import SETS
from tests.values.table import run_module
from tests.values.web import url


@pytest.fixture(scope="module")
def passes(server, tmp_path_factory):
    database_url = f"sqlite:///{tmp_path_factory.mktemp('store')}/durable.sqlite3"
    return [
        run_module("tests.values.resumed", turn, database_url, url(""), PYTHONHASHSEED=seed)
        for turn, seed in [("start", "1"), ("finish", "2")]
    ]


@pytest.mark.parametrize("kind", ["result", "argument"])
@pytest.mark.parametrize("name", SETS)
def test_a_set_iterates_in_the_same_order(passes, kind, name):
    first, replay = passes
    assert first["plain"] != replay["plain"]
    assert first[f"{kind}: {name}"] == replay[f"{kind}: {name}"]


def test_a_class_that_is_made_only_when_its_except_clause_is_tried_catches(passes):
    assert [each["caught"] for each in passes] == ["NoSuchKey"] * 2
    assert passes[1]["statuses"] == ["completed"] * 2
