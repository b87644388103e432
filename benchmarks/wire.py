"""A proxy on loopback that puts the database further away, and counts the round trips to it.

It holds each request for the whole delay and passes replies at once. No client can tell that from
half each way, and it takes half the timers. Requests do not wait for one another.
"""

import collections
import contextlib
import mmap
import os
import re
import select
import selectors
import socket
import struct
import sys
import time
from pathlib import Path

from tests.support.processes import Process
from tests.support.servers import HOST

#: Round trips, requests, and the seconds for which those were held.
_COUNTS = struct.Struct("qqd")


@contextlib.contextmanager
def in_front_of(port, delay_ms, folder):
    """Run the proxy in a process of its own, and give its port."""
    command = [sys.executable, "-m", __name__, port, delay_ms, folder / "counts"]
    process = Process(
        command, folder / "wire.log", env={"PYTHONPATH": str(Path(__file__).parents[1])}
    )
    process.start()
    try:
        yield int(process.wait_for(lambda: re.search(r"port (\d+)\.", process.logs()), "a port")[1])
    finally:
        process.kill()


def counts(folder):
    return _COUNTS.unpack((folder / "counts").read_bytes())


class _End:
    def __init__(self, connection, is_client):
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket, self.is_client = connection, is_client
        self.other = None
        self.unsent = bytearray()
        self.is_answered = True
        self.is_last = False  # The other end has gone, so this one closes once all is sent.


class _Wire:
    def __init__(self, upstream, delay, path):
        self._upstream, self._delay = upstream, delay
        self._selector = selectors.DefaultSelector()
        self._held = collections.deque()
        self._trips = self._requests = self._seconds = 0
        path.write_bytes(bytes(_COUNTS.size))
        with path.open("r+b") as file:
            self._counts = mmap.mmap(file.fileno(), 0)

    def serve(self, listener):
        self._selector.register(listener, selectors.EVENT_READ)
        while True:
            for key, events in self._ready():
                if key.data is None:
                    self._accept(listener)
                elif events & selectors.EVENT_WRITE:
                    self._flush(key.data)
                else:
                    self._read(key.data)
            self._release()

    def _ready(self):
        if not self._held:
            return self._selector.select()
        # The selector's own timeout is in whole milliseconds.
        left = max(self._held[0][0] + self._delay - time.monotonic(), 0)
        return self._selector.select(0) if select.select([self._selector], [], [], left)[0] else []

    def _accept(self, listener):
        client = _End(listener.accept()[0], is_client=True)
        server = _End(socket.create_connection((HOST, self._upstream)), is_client=False)
        client.other, server.other = server, client
        for end in (client, server):
            self._selector.register(end.socket, selectors.EVENT_READ, end)

    def _read(self, end):
        try:
            data = end.socket.recv(65536)
        except OSError:
            data = b""
        if not data:
            self._close(end)
        if end.is_client:
            # Requests that follow one another with no reply between them share a round trip.
            self._trips += end.is_answered and bool(data)
            end.is_answered = False
            self._held.append((time.monotonic(), end.other, data))
        else:
            end.other.is_answered = True
            self._pass(end.other, data)

    def _release(self):
        while self._held and (held := time.monotonic() - self._held[0][0]) >= self._delay:
            _, end, data = self._held.popleft()
            self._requests += 1
            self._seconds += held
            self._counts[:] = _COUNTS.pack(self._trips, self._requests, self._seconds)
            self._pass(end, data)

    def _pass(self, end, data):
        end.unsent += data
        end.is_last = not data
        self._flush(end)

    def _flush(self, end):
        if end.socket.fileno() == -1:
            return
        try:
            del end.unsent[: end.socket.send(end.unsent)]
        except BlockingIOError:
            pass
        except OSError:
            end.unsent.clear()  # The next read finds that it has gone.
        if end.is_last and not end.unsent:
            self._close(end)
        else:
            events = selectors.EVENT_READ | (selectors.EVENT_WRITE if end.unsent else 0)
            self._selector.modify(end.socket, events, end)

    def _close(self, end):
        if end.socket.fileno() != -1:
            self._selector.unregister(end.socket)
            end.socket.close()


if __name__ == "__main__":
    upstream, delay_ms, path = sys.argv[1:]
    # If allowed. A network waits for no core, and Linux would let each timer run 50 µs late.
    with contextlib.suppress(OSError):
        os.nice(-15)
    with contextlib.suppress(OSError):
        Path("/proc/self/timerslack_ns").write_text("1")
    wire = _Wire(int(upstream), float(delay_ms) / 1000, Path(path))
    with socket.create_server((HOST, 0)) as listening:
        print(f"port {listening.getsockname()[1]}.", flush=True)
        wire.serve(listening)
