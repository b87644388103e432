"""How every system's tasks tell the benchmark where they are: a line appended to one file."""

import functools
import os
import time
from collections import defaultdict


@functools.cache
def _descriptor():
    return os.open(os.environ["BENCH_MARKS"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def mark(kind, n, value=None):
    """The value is the time, unless one is given. All processes share the monotonic clock."""
    os.write(_descriptor(), f"{kind} {n} {time.monotonic() if value is None else value}\n".encode())


class Marks:
    def __init__(self):
        _descriptor()
        self._descriptor = os.open(os.environ["BENCH_MARKS"], os.O_RDONLY)
        self._rest = b""
        self._seen = defaultdict(dict)

    def wait(self, kind, numbers, timeout=600):
        """Give the values of these marks, once they are all there."""
        seen, give_up = self._seen[kind], time.monotonic() + timeout
        missing = list(numbers)
        while True:
            self._read()
            while missing and missing[-1] in seen:
                missing.pop()
            if not missing:
                return [seen[n] for n in numbers]
            if time.monotonic() > give_up:
                raise TimeoutError(f"{len(missing)} marks of kind {kind} never came")
            time.sleep(0.01)

    def _read(self):
        while chunk := os.read(self._descriptor, 1 << 20):
            *lines, self._rest = (self._rest + chunk).split(b"\n")
            for kind, n, value in map(bytes.split, lines):
                self._seen[kind.decode()][int(n)] = float(value)
