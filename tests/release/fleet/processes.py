"""Starting workers and senders of either release."""

import json
import os
import subprocess
import sys

from tests.release import first_release
from tests.support.nodes import ROOT

TASKS = ["tests.release.fleet.tasks"]


class SenderError(Exception):
    """The message is the sender's traceback."""


def environment(release):
    paths = {"old": [first_release.directory(), ROOT], "new": [ROOT]}[release]
    return {"PYTHONPATH": os.pathsep.join(map(str, paths))}


class Sender:
    """Its methods are the functions of `sender.py`. It ends when its input does."""

    def __init__(self, deployment, release, **settings):
        settings = json.dumps({**deployment.settings, **settings})
        self._popen = subprocess.Popen(
            [sys.executable, "-m", "tests.release.fleet.sender"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=deployment.directory,
            env={**os.environ, **environment(release), "TEST_WORKER_SETTINGS": settings},
        )

    def __getattr__(self, name):
        def call(*args):
            print(json.dumps([name, *args]), file=self._popen.stdin, flush=True)
            reply = json.loads(self._popen.stdout.readline())
            if "error" in reply:
                raise SenderError(reply["error"])
            return reply["value"]

        return call

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._popen.kill()
        self._popen.communicate()
