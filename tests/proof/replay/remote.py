"""Another process, with its own hash seed, that runs single messages on the same store."""

import logging
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from kombu import Message

from tests.proof.replay.stage import Stage
from tests.support.encryption import encrypt_if_asked

_FIELDS = ("body", "content_type", "content_encoding", "headers", "properties", "delivery_info")


class Remote:
    """A worker for `Stage.play`. It ends when its input does, so it cannot outlive the test."""

    def __init__(self, url, hash_seed):
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, url],
            cwd=Path(__file__).parents[3],
            env={**os.environ, "PYTHONHASHSEED": str(hash_seed)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def __call__(self, stage, message):
        stage.queue.appendleft(message)
        _write(stage, self._process.stdin)
        _read(stage, self._process.stdout)

    def close(self):
        self._process.communicate()


def _write(stage, pipe):
    """All that is not in the store: the broker's queue, the clock and the journal."""
    queue = [{name: getattr(message, name) for name in _FIELDS} for message in stage.take()]
    pickle.dump((queue, stage.store.skew, stage.journal), pipe)
    pipe.flush()


def _read(stage, pipe):
    queue, stage.store.skew, stage.journal = pickle.load(pipe)
    stage.queue.extend(Message(**fields) for fields in queue)


def _serve(url):
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    logging.disable()
    encrypt_if_asked(pytest.MonkeyPatch())
    stage = Stage(url)
    while sys.stdin.buffer.peek(1):
        _read(stage, sys.stdin.buffer)
        stage.watch(replayed=True)
        stage.deliver(stage.queue.popleft())
        _write(stage, replies)
    stage.close()


if __name__ == "__main__":
    _serve(sys.argv[1])
