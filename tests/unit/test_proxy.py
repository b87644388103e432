"""The tests' own proxy. The suite opens hundreds, so each must give back what it took."""

import socket
import threading

import pytest

from tests.support.proxy import Proxy
from tests.support.servers import HOST
from tests.support.waiting import until


@pytest.fixture
def server():
    with socket.create_server((HOST, 0)) as listener:
        yield listener


def proxy_for(server):
    return Proxy(f"any://{HOST}:{server.getsockname()[1]}")


def test_a_link_that_has_ended_closes_its_sockets(server):
    with proxy_for(server) as proxy:
        with socket.create_connection((HOST, proxy.port)), server.accept()[0]:
            [link] = until(lambda: proxy.links, "the link")
        until(lambda: all(end.fileno() == -1 for end in link.sockets), "its sockets to close", 5)


def test_closing_ends_the_threads_of_a_link_that_ended_while_silent(server):
    before = set(threading.enumerate())
    with proxy_for(server) as proxy:
        with socket.create_connection((HOST, proxy.port)), server.accept()[0]:
            until(lambda: proxy.links, "the link")
            proxy.silence(only_replies=True)
        until(lambda: not proxy.links, "the link to end")
        with socket.create_connection((HOST, proxy.port)), server.accept()[0]:
            until(lambda: proxy.links, "the next link")
    assert set(threading.enumerate()) <= before
