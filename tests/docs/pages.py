"""The manual's pages, and the code in them. `run_page` says how a page is marked up."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

_BLOCK = re.compile(
    r"^ *<!-- run\n(?P<hidden>.*?)^ *-->"
    r"|^(?: *<!-- file: (?P<file>\S+) -->\s*?\n)?"
    r" *(?P<fence>`{3,})(?P<language>\w*)[^\n]*\n(?P<shown>.*?)^ *(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)


class Block(NamedTuple):
    code: str
    lines_before: int
    file: str | None
    hidden: bool


def blocks(text: str) -> Iterator[Block]:
    for found in _BLOCK.finditer(text):
        part = "shown" if found["fence"] else "hidden"
        if part == "hidden" or found["file"] or found["language"] in ("python", "py"):
            lines_before = text.count("\n", 0, found.start(part))
            yield Block(textwrap.dedent(found[part]), lines_before, found["file"], part == "hidden")
