"""Tasks that one process starts and parks, and that another finishes."""

import contextlib
import enum
import json
import sys
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pydantic

from tests.support.rig import RiggedHarness
from tests.values.web import new_s3

LETTERS = "abcdefgh"
Letter = enum.Enum("Letter", list(LETTERS), module=__name__)


@dataclass(frozen=True)
class Tag:
    name: str


class Post(pydantic.BaseModel):
    tags: set[str]


class Folder(pydantic.BaseModel):
    files: set[Path] = set()
    posts: dict[Path, Post] = {}
    owners: defaultdict[Path, set[str]] = defaultdict(set)


def popped(members):
    return [members.pop() for _ in LETTERS]


#: What makes each value, and what finds a set's members in it.
SETS = {
    "text": (lambda: set(LETTERS), list),
    "frozen": (lambda: frozenset(LETTERS), list),
    "nested": (lambda: {"a": [(set(LETTERS),)]}, lambda value: value["a"][0][0]),
    "a key": (lambda: {frozenset(LETTERS): 1}, lambda value: next(iter(value))),
    "tuples": (lambda: {(1, each) for each in LETTERS}, list),
    "dates": (lambda: {date(2027, 1, day) for day in range(1, 9)}, list),
    "enums": (lambda: set(Letter), list),
    "dataclasses": (lambda: set(map(Tag, LETTERS)), list),
    "combined": (lambda: set(LETTERS), lambda value: (value | {"x", "y", "z"}) - {"a"}),
    "popped": (lambda: set(LETTERS), popped),
    "in a defaultdict": (lambda: defaultdict(set, a=set(LETTERS)), lambda value: value["a"]),
    "in a model": (lambda: Post(tags=set(LETTERS)), lambda post: post.tags),
    "paths in a model": (lambda: Folder(files=set(LETTERS)), lambda folder: folder.files),
    "in a model beside a path": (
        lambda: Folder(posts={"a": Post(tags=set(LETTERS))}),
        lambda folder: folder.posts[Path("a")].tags,
    ),
    "in a defaultdict beside a path": (
        lambda: Folder(owners={"a": set(LETTERS)}),
        lambda folder: folder.owners[Path("a")],
    ),
}


def main(turn, database_url, endpoint):
    seen = {"plain": list(set(LETTERS))}
    client = new_s3(endpoint)

    def iterate(ctx, given):
        for name, (make, members) in SETS.items():
            seen[f"result: {name}"] = list(map(str, members(ctx.step(name, make))))
            seen[f"argument: {name}"] = list(map(str, members(given[name])))
        ctx.sleep("nap", "1h")

    def fetch(ctx):
        try:
            ctx.step("get", lambda: client.get_object(Bucket="bucket", Key="key"))
        except client.exceptions.NoSuchBucket:
            seen["caught"] = "NoSuchBucket"
        except client.exceptions.NoSuchKey as error:
            seen["caught"] = error.response["Error"]["Code"]
        ctx.sleep("nap", "1h")

    with contextlib.closing(RiggedHarness(database_url)) as rig:
        iterate, fetch = rig.task(iterate, name="iterate"), rig.task(fetch, name="fetch")
        if turn == "start":
            given = {name: make() for name, (make, _) in SETS.items()}
            iterate.apply_async([given], task_id="iterate")
            fetch.apply_async(task_id="fetch")
        rig.advance("1s" if turn == "start" else "2h")
        seen["statuses"] = [rig.get(each).status for each in ("iterate", "fetch")]
    json.dump(seen, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
