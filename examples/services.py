"""For the examples that run until Ctrl-C: their child processes, and ports on loopback."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time

HOST = "127.0.0.1"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Services(contextlib.ExitStack):
    """Child processes that log to `data`, and end with the `with` block."""

    def __init__(self, data):
        super().__init__()
        self.data = data
        self.running = {}
        self.stopping = False
        for signum in STOP_SIGNALS:
            signal.signal(signum, self._note_stop)

    def _note_stop(self, *_):
        # Raising here could fall between starting a process and remembering it.
        self.stopping = True

    def start(self, name, *command):
        """Again with a name, it takes the place of that process and of its children."""
        if not (is_new := name not in self.running):
            kill(self.running[name])
        with (self.data / f"{name}.log").open("a") as log:
            self.running[name] = subprocess.Popen(
                command,
                cwd=self.data,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        if is_new:
            self.callback(lambda: kill(self.running[name]))

    def log(self, name):
        return (self.data / f"{name}.log").read_text(errors="replace")

    def wait_until(self, condition, but=None):
        """Exits if a process stops meanwhile, `but` the one of that name."""
        while not condition():
            if self.stopping:
                sys.exit()
            for name, process in self.running.items():
                if name != but and process.poll() is not None:
                    sys.exit(f"{self.log(name)}\nThe {name} process stopped. Its log is above.")
            time.sleep(0.1)


def kill(process):
    """The data is about to be deleted, so there is nothing to shut down gently for."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def free_port(preferred=0):
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, preferred))
        except OSError:
            probe.bind((HOST, 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
