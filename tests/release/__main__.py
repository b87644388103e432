"""Pin what is new, in the folder of `frozen/` that is named for the current revision.

It only adds. To make an unreleased revision's files anew, delete its folder first.
"""

import argparse
import sys

from celery_durable.backends.migrations import head
from tests.release import dumps, surface
from tests.release.databases import own_database
from tests.support.databases import DATABASES

parser = argparse.ArgumentParser(prog="python -m tests.release", description=__doc__)
parser.add_argument("--dumps", action="store_true", help="also freeze stores and their messages")
if parser.parse_args().dumps:
    if (folder := dumps.folder_of(head())).exists():
        sys.exit(
            f"{folder} exists. A release's dumps stand for its users' stores, and never change."
        )
    files = {}
    for kind in DATABASES:
        for variant in dumps.KEYS:
            with own_database(kind) as url:
                files |= dumps.write(url, kind, variant)
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
surface.pin(head())
