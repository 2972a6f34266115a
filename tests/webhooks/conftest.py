import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_network

import pytest

from webhooks.actions.setup import DestinationDraft, add_destination, add_sender


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((dict(self.headers), body))
        with suppress(OSError):
            self.server.answer(self)


class Receiver(ThreadingHTTPServer):
    """A webhook endpoint on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook/private-path"
        self.received = []
        self.reply(200)

    def reply(self, status, *headers):
        head = "\r\n".join([f"HTTP/1.1 {status} Reason", *headers, "", ""])
        self.answer = lambda request: request.wfile.write(head.encode())


@pytest.fixture
def receiver(settings):
    settings.WEBHOOK_PRIVATE_NETWORKS = [ip_network("127.0.0.1")]
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def destination(admin, receiver):
    return add_destination(
        admin, DestinationDraft(name="Chat", url=receiver.url), site_url="http://inbox.test"
    )


@pytest.fixture
def sender(admin):
    return add_sender(admin, name="ci")
