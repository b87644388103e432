"""Runs one Markdown page's examples: `python -m tests.docs.run_page PAGE`, in a scratch directory.

Every fenced `python` block runs, in order and in one namespace. Two HTML comments help:

    <!-- run                 Code that readers do not see: stand-ins for their own functions,
    def pay(order): pass     and assertions. It must configure nothing.
    -->

    <!-- file: shop.py -->   The next fenced block, in any language, is written to that file.
                             A Python file is also imported.

A page's apps keep the settings that it shows, except that the broker is in memory. A page that
makes no app gets `app`, with no settings; one that shows `INSTALLED_APPS` gets a Django project,
with the settings in its blocks and inline code. A worker runs what is queued after each top-level
statement, and during a durable result's `.get()`.
"""

import ast
import importlib
import os
import sys
import types
from pathlib import Path

from tests.docs.pages import blocks
from tests.docs.reader import let_workers_catch_up, project_for


def write_file(name: str, content: str) -> None:
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8")
    if path.suffix == ".py":
        importlib.invalidate_caches()
        importlib.import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))


def run(page: Path) -> None:
    os.environ["CELERY_BROKER_URL"] = "memory://"  # Celery prefers it to an app's own setting.
    text = page.read_text(encoding="utf-8")
    # A real module, so that the page's classes are found on replay.
    module = sys.modules["page"] = types.ModuleType("page")
    vars(module).update(project_for(text))
    for block in blocks(text):
        if block.file:
            write_file(block.file, block.code)
            continue
        # Padded, so that a traceback shows the page's own lines.
        for statement in ast.parse("\n" * block.lines_before + block.code, str(page)).body:
            let_workers_catch_up()
            code = compile(ast.Module([statement], []), str(page), "exec")
            exec(code, vars(module))  # noqa: S102
    let_workers_catch_up()


if __name__ == "__main__":
    run(Path(sys.argv[1]))
