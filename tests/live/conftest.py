import http.client
import json
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from misstep import ReadOptions
from misstep.core.settings import Settings
from misstep.formats.otlp.requests import split
from misstep.live.assembly import Assembly
from misstep.live.classifier import Classifier
from misstep.live.inbox import Inbox
from misstep.live.sending import AlertSender
from misstep.live.webhook import Webhook
from misstep.modes.opening import open_store
from misstep.scanning.examiner import Examiner
from misstep.store.database import store_path
from tests.live.traffic import encoded

PROTOBUF = "application/x-protobuf"


def eventually(look):
    """The limit only keeps a broken build from hanging."""
    deadline = time.monotonic() + 90
    while not (found := look()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.05)
    return found


class Running:
    def __init__(self, process, log):
        self.process, self._log = process, log

    def said(self):
        return self._log.read_text()

    def send(self, body, content_type=PROTOBUF, path="/v1/traces", method="POST", **headers):
        sent = {"content-type": content_type} | {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc)) as connection:
            connection.request(method, path, body, sent)
            reply = connection.getresponse()
            reply.body = reply.read()
            return reply


@pytest.fixture
def start(home):
    """Runs the real command until the test ends."""
    with ExitStack() as running:

        def run(*arguments):
            log = home / f".log{len(list(home.glob('.log*')))}"
            errors = running.enter_context(log.open("w"))
            command = [sys.executable, "-m", "misstep", *arguments]
            process = running.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors))
            running.callback(process.kill)
            return Running(process, log)

        yield run


@pytest.fixture
def serve(start):
    def run(*options):
        server = start("serve", "--port", "0", "--json", *options)
        server.url = json.loads(server.process.stdout.readline())["url"]
        return server

    return run


class LiveStore:
    """What stands behind the receiver, in this process and on a clock that the test turns."""

    def __init__(self, held, webhook=None, **options):
        self.held, self.now, self.warnings, self.alerts = held, time.time(), [], []
        self._assembly = Assembly(held, Examiner(Settings()), ReadOptions(**options), None, self.warnings.append)
        self.classifier = Classifier(held, store_path(), Settings())
        self._sender = AlertSender(store_path(), webhook and Webhook(webhook), self.alerts.append, self.warnings.append)

    def receive(self, *batches):
        for spans in batches:
            self.take(encoded(spans), "traces", "protobuf")

    def take(self, body, signal, encoding):
        Inbox(self.held).receive(split(body, signal, encoding).deliveries, self.now, quiet=2, patience=60)

    def wait(self, seconds=2):
        self.now += seconds
        while self._assembly.take_due(self.now):
            pass
        eventually(lambda: (self.classifier.take_new(), not self.held.analysis.unconcluded(is_live=True))[1])
        while self.classifier.use_idle_time():
            pass
        self._sender.deliver(self.held, max(self.now, time.time()))


@pytest.fixture
def live_store():
    with open_store(store_path(), create=True) as held:
        yield lambda **options: LiveStore(held, **options)


@pytest.fixture
def hook():
    """A webhook on loopback. It answers with its `statuses` in turn, and then with 200."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            if status := server.statuses.pop(0) if server.statuses else 200:
                self.send_response(status)
                self.send_header("location", f"{server.url}/elsewhere")
                self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.statuses = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/services/hush-hush"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
