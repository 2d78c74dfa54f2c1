"""A proxy on loopback that counts requests to a server, and can delay them or cut them off."""

import contextlib
import http.client
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote


@contextlib.contextmanager
def slow(url, delay=0.0, bytes_per_second=float("inf")):
    """Gives `url`, `requests` and `sent`. Once `cut` is true, the reply to each range request breaks off halfway."""
    state = SimpleNamespace(requests=[], sent=0, cut=False)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def log_message(self, *_):
            pass

        def do_GET(self):
            state.requests.append(f"{self.command} {unquote(self.path)}")
            with contextlib.closing(http.client.HTTPConnection(url.removeprefix("http://"))) as server:
                server.request(self.command, self.path, headers=dict(self.headers))
                reply = server.getresponse()
                body = reply.read()
            state.sent += len(body)
            time.sleep(delay + len(body) / bytes_per_second)
            self.send_response_only(reply.status)
            headers = {name: value for name, value in reply.getheaders() if name != "Transfer-Encoding"}
            for name, value in ({"Content-Length": str(len(body))} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.close_connection = state.cut and "Range" in self.headers
            self.wfile.write(body[: len(body) // 2] if self.close_connection else body)

        do_HEAD = do_GET

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield state
        finally:
            server.shutdown()
