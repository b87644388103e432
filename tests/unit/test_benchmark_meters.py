"""The instruments behind the benchmark's figures."""

import os
import socket
import subprocess
import sys

import pytest

from benchmarks import cpu, wire
from tests.support.servers import HOST

_SPEND_THROUGH_A_CHILD = """
import os, sys, time
if not os.fork():
    while time.process_time() < 0.2:
        pass
    print(flush=True)
    sys.stdin.readline()
    os._exit(0)
os.wait()
print(flush=True)
sys.stdin.readline()
"""


def test_a_childs_cpu_counts_once_whether_it_runs_or_has_ended():
    command = [sys.executable, "-S", "-c", _SPEND_THROUGH_A_CHILD]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as it:
        for _ in ("running", "ended"):
            it.stdout.readline()
            assert 0.15 < cpu.family_seconds(it.pid) - cpu.own_seconds(it.pid) < 0.35
            it.stdin.write(b"\n")


@pytest.fixture
def ends(tmp_path):
    with (
        socket.create_server((HOST, 0)) as listener,
        wire.in_front_of(listener.getsockname()[1], 1, tmp_path) as port,
        socket.create_connection((HOST, port)) as client,
        listener.accept()[0] as server,
    ):
        yield client, server


def test_requests_with_no_reply_between_them_are_one_round_trip(ends, tmp_path):
    client, server = ends
    for requests in (1, 3):
        for _ in range(requests):
            client.sendall(b"?")
            assert server.recv(1) == b"?"
        server.sendall(b"!")
        assert client.recv(1) == b"!"
    trips, requests, held = wire.counts(tmp_path)
    assert (trips, requests) == (2, 4)
    assert held >= 0.004


@pytest.mark.parametrize("way", [1, -1], ids=["request", "reply"])
def test_more_than_the_sockets_hold_arrives_whole_and_then_the_close(ends, way):
    (source, target), data = ends[::way], os.urandom(20_000_000)
    source.sendall(data)
    source.close()
    with target.makefile("rb") as received:
        assert received.read() == data
