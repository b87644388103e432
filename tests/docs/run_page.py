"""Runs one Markdown page's examples: `python -m tests.docs.run_page PAGE`, in a scratch directory.

Every fenced `python` block runs, in order and in one namespace. Two HTML comments help:

    <!-- run                 Code that readers do not see: stubs before an example,
    def pay(order): pass     or assertions after it.
    -->

    <!-- file: shop.py -->   The next fenced block, in any language, is written to that file.
                             A Python file is also imported.

Whatever a page configures, its apps are eager and keep everything in memory.
"""

import ast
import importlib
import os
import re
import sys
import textwrap
import types
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from celery import current_app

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


def blocks(text: str) -> Iterator[Block]:
    for found in _BLOCK.finditer(text):
        part = "shown" if found["fence"] else "hidden"
        if part == "hidden" or found["file"] or found["language"] in ("python", "py"):
            lines_before = text.count("\n", 0, found.start(part))
            yield Block(textwrap.dedent(found[part]), lines_before, found["file"])


def write_file(name: str, content: str) -> None:
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8")
    if path.suffix == ".py":
        importlib.invalidate_caches()
        importlib.import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))


def run(page: Path) -> None:
    # Celery prefers these to an app's own settings.
    os.environ.update(CELERY_BROKER_URL="memory://", CELERY_RESULT_BACKEND="cache+memory://")
    # A real module, so that the page's classes are found on replay.
    module = sys.modules["page"] = types.ModuleType("page")
    for block in blocks(page.read_text(encoding="utf-8")):
        if block.file:
            write_file(block.file, block.code)
            continue
        # Padded, so that a traceback shows the page's own lines.
        for statement in ast.parse("\n" * block.lines_before + block.code, str(page)).body:
            # Before each statement, because the last one may have made or configured an app.
            current_app.conf.update(task_always_eager=True, durable_database_url="memory://")
            code = compile(ast.Module([statement], []), str(page), "exec")
            exec(code, vars(module))  # noqa: S102


if __name__ == "__main__":
    run(Path(sys.argv[1]))
