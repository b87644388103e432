"""Following the log of side effects, and keeping a run's logs for a person to read."""

import json
import shutil
import tempfile
from datetime import datetime
from pathlib import Path


class Tail:
    def __init__(self, effects):
        self._path = effects.directory / "effects.jsonl"
        self._offset = 0

    def news(self):
        """The entries that were added since the last call."""
        with self._path.open("a+b") as log:
            log.seek(self._offset)
            lines = log.read().split(b"\n")[:-1]
        self._offset += sum(len(line) + 1 for line in lines)
        return map(json.loads, lines)


def clock(moment):
    """Local time, as the workers and the servers write it."""
    return datetime.fromtimestamp(moment).isoformat(" ", "milliseconds")


def keep(deployment, servers, directory=None):
    """Copy the logs to that directory, or to a new one that outlives this process, and give it."""
    directory = Path(directory or tempfile.mkdtemp(prefix="celery-durable-chaos-"))
    directory.mkdir(parents=True, exist_ok=True)
    for pattern in ("*.log", "*.jsonl"):
        for path in deployment.directory.glob(pattern):
            shutil.copyfile(path, directory / path.name)
    for server in servers:
        shutil.copyfile(server.process.log, directory / f"{server.name.lower()}.log")
    with (directory / "faults.log").open("w") as log:
        for entry in deployment.effects.entries("faults"):
            log.write(f"{clock(entry['time'])} {entry['name']} {json.dumps(entry['value'])}\n")
    return directory.resolve()
