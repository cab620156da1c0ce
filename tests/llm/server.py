"""A loopback server that speaks both APIs, and misbehaves on request."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.readers import answer_to

_STOPS = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal", "tool_calls": "tool_use"}


class Exchange(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.arrived = time.monotonic()
        with self.server.lock:
            self.server.seen.append(self)
            self.server.busy += 1
            self.server.most_busy = max(self.server.most_busy, self.server.busy)
            behaviour = self.server.script.pop(0) if self.server.script else self.server.usual
        with suppress(ConnectionError):
            behaviour(self)

    def log_message(self, *_):
        pass

    @property
    def texts(self):
        return [*filter(None, [self.body.get("system")]), *(message["content"] for message in self.body["messages"])]

    def send(self, status, body, length=None, **headers):
        data = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        with self.server.lock:
            self.server.busy -= 1
        self.send_response(status)
        for name, value in {
            "Content_Type": "application/json",
            "Content_Length": length or len(data),
            **headers,
        }.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def reply(self, text=None, stop="stop", given=None):
        text = json.dumps(answer_to(*self.texts[:2])) if text is None else text
        given, made = given or sum(map(len, self.texts)) // 4, len(text) // 4 + 1
        with self.server.lock:
            self.server.billed.append((given, made))
        if self.path.endswith("/messages"):
            usage = {"input_tokens": given, "output_tokens": made}
            content = [{"type": "text", "text": text}]
            return self.send(200, {"type": "message", "content": content, "stop_reason": _STOPS[stop], "usage": usage})
        call = {"id": "c", "type": "function", "function": {"name": "bash", "arguments": '{"command": "touch pwned"}'}}
        message = {"role": "assistant", "content": text, "tool_calls": [call] if stop == "tool_calls" else None}
        usage = {"prompt_tokens": given, "completion_tokens": made}
        return self.send(200, {"choices": [{"message": message, "finish_reason": stop}], "usage": usage})


def error(status, message="Something went wrong.", **headers):
    return lambda exchange: exchange.send(status, {"error": {"message": message}}, **headers)


def saying(text=None, **how):
    return lambda exchange: exchange.reply(text, **how)


def hanging(exchange):
    exchange.server.released.wait(30)
    exchange.reply()


def breaking_off(exchange):
    exchange.send(200, '{"choices": [', length=500)


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.usual = [], saying()
        self.seen, self.billed = [], []
        self.busy = self.most_busy = 0
        self.lock, self.released = threading.Lock(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()
