"""The first release's own code, from `git archive 053efe9 celery_durable | xz`."""

import functools
import hashlib
import tarfile
from pathlib import Path

from tests.support.processes import scratch_directory

ARCHIVE = Path(__file__).parent / "frozen" / "0001" / "code.tar.xz"
#: From `git rev-parse 053efe9:celery_durable`. It can be checked in a copy without history.
TREE = "c9fa06c2524d819cdc096ba7bb27cf9e4ccb38ab"


@functools.cache
def directory():
    """For the front of a process's `PYTHONPATH`."""
    root = scratch_directory("first-release")
    with tarfile.open(ARCHIVE) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (root / member.name).parent.mkdir(parents=True, exist_ok=True)
            (root / member.name).write_bytes(archive.extractfile(member).read())
    assert _git_id(root / "celery_durable").hex() == TREE, "This is not the released code."
    return root


def _git_id(path):
    if path.is_dir():
        entries = sorted(path.iterdir(), key=lambda each: each.name + "/" * each.is_dir())
        kind, content = b"tree", b"".join(map(_git_entry, entries))
    else:
        kind, content = b"blob", path.read_bytes()
    return hashlib.sha1(b"%s %d\0%s" % (kind, len(content), content)).digest()


def _git_entry(path):
    mode = b"40000" if path.is_dir() else b"100644"
    return b"%s %s\0%s" % (mode, path.name.encode(), _git_id(path))
