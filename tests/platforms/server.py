"""A loopback server that holds requests and replies to a schema, and misbehaves on request."""

import json
import re
import threading
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import jsonschema_rs

# No masking pattern knows this shape, so only misstep's care keeps it in.
KEY = "Qm9w/Zp7TqLx04vRk2Hs8"


class Refused(Exception):
    """Its arguments are a status and a message."""


class Exchange(BaseHTTPRequestHandler):
    def handle_request(self):
        self.route, self.query = urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query))
        self.text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.body = json.loads(self.text or "null")
        self.server.seen.append(self)
        fault = next((each for each in self.server.faults if each.strikes(self)), None)
        try:
            with suppress(ConnectionError):
                fault.behaviour(self) if fault else self.send(*self.server.answer(self))
        except Exception:
            self.server.violations.append(traceback.format_exc())

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_request

    def log_message(self, *_):
        pass

    def send(self, status, body, length=None, **headers):
        data = body if isinstance(body, bytes) else (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        sent = {"Content_Type": "application/json", "Content_Length": length or len(data), **headers}
        for name, value in sent.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def __str__(self):
        return f"{self.command} {unquote(self.path)} {self.text}"


class Fault:
    def __init__(self, pattern, behaviour, after, times):
        self.pattern, self.behaviour, self.after, self.times, self.struck = pattern, behaviour, after, times, 0

    def strikes(self, exchange):
        if not re.search(self.pattern, str(exchange)) or self.struck == self.times:
            return False
        self.after -= 1
        self.struck += self.after < 0
        return self.after < 0


class Platform(ThreadingHTTPServer):
    def __init__(self, schemas=None):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.url, self.schemas = f"http://127.0.0.1:{self.server_port}", schemas
        self.seen, self.faults, self.violations = [], [], []

    def answer(self, exchange):
        return 200, b"file"

    def fail(self, pattern, behaviour, *, after=0, times=None):
        """Requests that match get `behaviour`, once so many have passed."""
        self.faults.append(fault := Fault(pattern, behaviour, after, times))
        return fault

    def asked(self, pattern):
        return [each for each in self.seen if re.search(pattern, str(each))]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        assert not self.violations, self.violations[0]


class Schemas:
    def __init__(self, document):
        self._document, self._validators = document, {}

    def check(self, pointer, value):
        if pointer not in self._validators:
            schema = self._document | {"$ref": f"#/{pointer}"}
            self._validators[pointer] = jsonschema_rs.Draft202012Validator(schema, validate_formats=True)
        self._validators[pointer].validate(value)
        return value


def status(code, **headers):
    return lambda exchange: exchange.send(code, {"error": {"code": "ERROR", "message": "It went wrong"}}, **headers)


def html(code):
    return lambda exchange: exchange.send(code, "<html><h1>Bad gateway</h1></html>", Content_Type="text/html")


def expired(exchange):
    exchange.send(401, f"The key {KEY} has expired", Content_Type="text/plain")


def dropped(exchange):
    exchange.close_connection = True


def broken_off(exchange):
    exchange.send(200, '{"events": [', length=500)


def acted_then_dropped(exchange):
    exchange.server.answer(exchange)
