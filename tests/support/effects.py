"""What test tasks did, seen from outside the store: an append-only log, and gates to wait at."""

import json
import os
import time
from pathlib import Path

from tests.support.waiting import until

VARIABLE = "TEST_EFFECTS_DIRECTORY"


class Effects:
    def __init__(self, directory):
        self.directory = Path(directory)
        self._log = self.directory / "effects.jsonl"

    @classmethod
    def in_worker(cls):
        return cls(os.environ[VARIABLE])

    def record(self, owner, name, value=None):
        entry = {"owner": owner, "name": name, "value": value, "pid": os.getpid()}
        line = json.dumps({**entry, "time": time.time()}) + "\n"
        # One appending write, so that lines from several processes never mix.
        with self._log.open("ab", buffering=0) as log:
            log.write(line.encode())

    def entries(self, owner=None, name=None):
        # What follows the last newline is still being written.
        lines = self._log.read_text().split("\n")[:-1] if self._log.exists() else []
        return [
            entry
            for entry in map(json.loads, lines)
            if owner in (None, entry["owner"]) and name in (None, entry["name"])
        ]

    def names(self, owner):
        return [entry["name"] for entry in self.entries(owner)]

    def wait_for(self, owner, name, times=1):
        return until(lambda: self.entries(owner, name)[times - 1 :], f"{owner} to do {name!r}")[0]

    def open_gate(self, owner, name):
        self._gate(owner, name).touch()

    def wait_at_gate(self, owner, name):
        until(self._gate(owner, name).exists, f"the test to open {name!r}", timeout=120)

    def _gate(self, owner, name):
        return self.directory / f"{owner}.{name}.gate"


def record(owner, name, value=None):
    """For tasks: log a side effect, and return its value."""
    Effects.in_worker().record(owner, name, value)
    return value


def hold(owner, name):
    """For tasks: log a side effect, then block until the test opens the gate of that name."""
    record(owner, name)
    Effects.in_worker().wait_at_gate(owner, name)
