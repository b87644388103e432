"""A TCP proxy on loopback, whose connections can go silent while they stay open."""

import contextlib
import socket
import threading

from sqlalchemy import make_url

from tests.support.servers import HOST


def _shut(end):
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)


class _Link:
    def __init__(self, client, server):
        self.sockets = (client, server)
        self.requests, self.replies = threading.Event(), threading.Event()
        self.ended = False
        self.threads = [
            threading.Thread(target=self._pump, args=way, daemon=True)
            for way in ((client, server, self.requests), (server, client, self.replies))
        ]
        self._closing = threading.Lock()
        for end in self.sockets:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    @property
    def closed(self):
        return self.sockets[-1].fileno() == -1

    def let(self, *, requests, replies):
        for gate, is_open in ((self.requests, requests), (self.replies, replies)):
            gate.set() if is_open else gate.clear()

    def close(self):
        with self._closing:
            for end in self.sockets:
                _shut(end)
        self.let(requests=True, replies=True)
        for thread in self.threads:
            thread.join()

    def _pump(self, source, target, gate):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                gate.wait()
                target.sendall(data)
        gate.wait()  # Nor does the other side learn that a silent connection has closed.
        with self._closing:
            _shut(target)
            if self.ended:  # The other direction has finished with the sockets too.
                for end in self.sockets:
                    end.close()
            self.ended = True


class Proxy:
    """Stands in front of the server at `url`. What it holds back is delivered at `resume`."""

    def __init__(self, url):
        upstream = make_url(url)
        self._upstream = (upstream.host or HOST, upstream.port)
        self._listener = socket.create_server((HOST, 0))
        self.port = self._listener.getsockname()[1]
        self.url = upstream.set(host=HOST, port=self.port).render_as_string(hide_password=False)
        self._links = []
        self._frozen = False
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    @property
    def links(self):
        """The open connections, oldest first."""
        return [link for link in self._links if not link.ended]

    def silence(self, links=None, *, only_replies=False):
        """These connections, or all that are open, pass nothing more. New ones work."""
        for link in self.links if links is None else links:
            link.let(requests=only_replies, replies=False)

    def freeze(self):
        """New connections are accepted, and are silent too."""
        self._frozen = True
        self.silence()

    def resume(self):
        self._frozen = False
        for link in list(self._links):
            link.let(requests=True, replies=True)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection(self._upstream)
                except OSError:
                    client.close()
                    continue
                link = _Link(client, server)
                link.let(requests=not self._frozen, replies=not self._frozen)
                self._links = [*(each for each in self._links if not each.closed), link]
                for thread in link.threads:
                    thread.start()

    def close(self):
        _shut(self._listener)
        self._listener.close()
        self._acceptor.join()  # It may be adding a link.
        for link in self._links:
            link.close()

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        self.close()
