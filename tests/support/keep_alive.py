"""An HTTP server on the loopback interface, whose answer tells which connection was used."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = str(self.client_address[1]).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@contextlib.contextmanager
def serving():
    """Yields its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def new_client():
    import httpx  # Only in the workers that need it.

    limits = httpx.Limits(max_connections=1, keepalive_expiry=None)
    return httpx.AsyncClient(limits=limits, timeout=30, trust_env=False, verify=False)


async def connection_of(client, url):
    return (await client.get(url)).text
