"""Child processes that log to a file, take signals as a whole and never outlive the tests."""

import atexit
import contextlib
import functools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from tests.support.waiting import until

_MEMORY = "/dev/shm"
_ROOM_NEEDED = 8 * 2**30
_scratch_parent = None


@functools.cache
def _reaper():
    reaper = subprocess.Popen(
        [sys.executable, "-I", "-S", str(Path(__file__).with_name("reaper.py"))],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,  # Ctrl-C must not reach it
    )
    atexit.register(reaper.stdin.close)
    return reaper


def _tell_reaper(line):
    _reaper().stdin.write(f"{line}\n".encode())


def keep_scratch_in_memory():
    """Where there is room. Not for benchmarks, whose commits must pay for a real disk."""
    global _scratch_parent  # noqa: PLW0603
    if os.access(_MEMORY, os.W_OK):
        room = min(shutil.disk_usage(_MEMORY).free, psutil.virtual_memory().available)
        if room >= _ROOM_NEEDED:
            _scratch_parent = _MEMORY


def scratch_directory(name, owner=None):
    """Make a directory that is removed when this process ends, at the latest."""
    path = Path(tempfile.mkdtemp(prefix=f"celery-durable-{name}-", dir=_scratch_parent))
    _tell_reaper(f"+{path}")
    if owner:
        shutil.chown(path, owner)
    return path


def _has_ended(process):
    try:
        if not process.is_running():
            return True
        # It shows as a zombie once its first thread is gone, but its sockets close with the last.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except psutil.NoSuchProcess:
        return True


class Process:
    """A command in its own process group. It can be started again after it has ended."""

    def __init__(self, command, log, *, env=None, user=None):
        self.command = [str(part) for part in command]
        self.log = log
        self.env = env or {}
        self.user = user
        self._popen = None
        self._log_start = 0

    @property
    def pid(self):
        return self._popen.pid

    @property
    def running(self):
        return self._popen is not None and self._popen.poll() is None

    def start(self):
        assert not self.running, f"{self.command[0]} is already running"
        self.kill()
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self._popen = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.log.parent,
                env={**os.environ, **self.env},
                user=self.user,
                start_new_session=True,
            )
        _tell_reaper(f"+{self.pid}")

    def logs(self):
        """What it has written since its last start."""
        return self.log.read_bytes()[self._log_start :].decode(errors="replace")

    def wait_for(self, condition, what, timeout=60):
        """Like `until`, but gives up at once, with the log, if the process ends."""

        def check():
            ended = not self.running
            value = condition()
            assert value or not ended, f"It ended while waiting for {what}:\n{self.logs()}"
            return value

        return until(check, what, timeout)

    def wait(self, timeout=60):
        """Return its exit status."""
        return self._popen.wait(timeout)

    def children(self):
        return psutil.Process(self.pid).children(recursive=True) if self.running else []

    def send_signal(self, signum):
        """Signal the main process alone, as an init system would."""
        self._popen.send_signal(signum)

    def signal_all(self, signum):
        # PostgreSQL's children leave the group, so the group alone is not enough.
        children = self.children()
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signum)
        for child in children:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.send_signal(signum)
        return children

    def freeze(self):
        self.signal_all(signal.SIGSTOP)

    def thaw(self):
        self.signal_all(signal.SIGCONT)

    def stop(self, signum=signal.SIGTERM, timeout=60):
        """Ask it to end, and wait until it has."""
        try:
            if self.running:
                self.thaw()
                self.send_signal(signum)
                self.wait(timeout)
        finally:
            self.kill()

    def kill(self):
        """End it and all of its children with no warning, as a power cut would."""
        if self._popen is None:
            return
        if self.running:
            self.send_signal(signal.SIGSTOP)  # so that it starts no child that we would miss
        children = self.signal_all(signal.SIGKILL)
        self._popen.wait()
        until(lambda: all(map(_has_ended, children)), "killed processes to end")
        _tell_reaper(f"-{self.pid}")
        self._popen = None
