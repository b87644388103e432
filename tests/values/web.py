"""A server on the loopback interface that answers every request with an error."""

import contextlib
import functools
import gzip
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.values.table import SECRET

ADDRESSES = {}
_BODIES = {
    "/large": b"x" * 2_000_000,
    "/zipped": gzip.compress(b'{"error": "zipped"}'),
    "/bucket/key": b"<Error><Code>NoSuchKey</Code><Message>It is gone.</Message></Error>",
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = _BODIES.get(self.path, b'{"error": "slow down"}')
        self.send_response(404 if self.path == "/bucket/key" else 429)
        for header in (
            ("Content-Length", len(body)),
            ("Content-Encoding", "gzip" if self.path == "/zipped" else "identity"),
            ("Retry-After", "3"),
            ("X-RateLimit-Remaining-Tokens", "0"),
            ("Link", "<first>"),
            ("Link", "<last>"),
            ("Set-Cookie", f"session={SECRET}"),
            ("X-Auth-Token", SECRET),
        ):
            self.send_header(*header)
        self.end_headers()
        with contextlib.suppress(OSError):  # A client that streams may have left.
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving():
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server,
        socket.socket() as refusing,
        socket.create_server(("127.0.0.1", 0)) as silent,
    ):
        refusing.bind(("127.0.0.1", 0))
        for name, each in {"live": server.socket, "refusing": refusing, "silent": silent}.items():
            ADDRESSES[name] = f"127.0.0.1:{each.getsockname()[1]}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield
        server.shutdown()


def url(path="/", on="live", user=""):
    return f"http://{user}{ADDRESSES[on]}{path}"


def new_s3(endpoint):
    import botocore.config
    import botocore.session

    return botocore.session.Session().create_client(
        "s3",
        region_name="us-east-1",
        endpoint_url=endpoint,
        aws_access_key_id="dummy",
        aws_secret_access_key="dummy",
        aws_session_token=SECRET,
        config=botocore.config.Config(retries={"max_attempts": 0}),
    )


s3 = functools.cache(new_s3)
