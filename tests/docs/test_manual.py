"""What the manual lists is what there is."""

import re
from pathlib import Path

import pytest

import celery_durable
from celery_durable import aio, errors, executions, migrations, pydantic_ai, signals, testing
from celery_durable.backends import schema
from celery_durable.backends.migrations import VERSION_TABLE
from celery_durable.core.states import TRANSITIONS, Kind, Status, StepStatus
from celery_durable.runtime import settings

ROOT = Path(__file__).parents[2]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def members(cls):
    return [name for name in dir(cls) if not name.startswith("_")]


MODULES = (celery_durable, aio, errors, executions, migrations, pydantic_ai, signals, testing)
PUBLIC = {
    **{module.__name__: module.__all__ for module in MODULES},
    **{cls.__name__: members(cls) for cls in (celery_durable.Context, testing.Harness)},
    **{words.__name__: list(words) for words in (Status, StepStatus, Kind)},
    "settings": settings.NAMES,
}


@pytest.mark.parametrize("group", PUBLIC)
def test_the_reference_names_everything_public(group):
    named = set(re.findall(r"`\.?(\w+)[`(\[]", read("docs/reference.md")))
    assert set(PUBLIC[group]) - named == set()


def test_the_readme_lists_every_page_as_the_nav_does():
    nav = re.findall(r"- (.+): (\S+\.md)$", read("mkdocs.yml"), re.MULTILINE)
    assert re.findall(r"\| \[(.+?)\]\(docs/(\S+\.md)\) \|", read("README.md")) == nav
    assert {name for _, name in nav} == {page.name for page in (ROOT / "docs").glob("*.md")}


def test_the_state_diagram_shows_the_transitions():
    diagram = read("docs/architecture.md").split("```text\n")[1].split("```")[0]
    drawn = {
        (source, target)
        for fan in diagram.split("\n\n")
        for source in re.findall(r"^\w+", fan, re.MULTILINE)
        for targets in re.findall(r"▶ (\w+(?:, \w+)*)", fan)
        for target in targets.split(", ")
    }
    assert drawn == {(source, to) for source, targets in TRANSITIONS.items() for to in targets}


def test_the_schema_says_what_each_table_holds():
    source = read("celery_durable/backends/schema.py")
    described = re.findall(r'^# .+\n\w+ = sa\.Table\(\s+"(\w+)"', source, re.MULTILINE)
    assert sorted(described) == sorted(schema.metadata.tables)
    assert f"`{VERSION_TABLE}`" in schema.__doc__


def test_the_architecture_names_only_files_and_functions_that_exist():
    named = re.findall(r"`([\w/]+\.py)(?::(\w+))?`", read("docs/architecture.md"))
    assert named
    for path, name in named:
        source = read(f"celery_durable/{path}")
        assert not name or re.search(rf"(def|class) {name}\b", source), (path, name)
