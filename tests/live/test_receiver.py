import gzip
import json
import signal
import socket
import sqlite3
import threading
import zlib
from contextlib import ExitStack, closing, suppress
from http.client import HTTPException
from urllib.parse import urlsplit

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from misstep.core.errors import StoreBusyError
from misstep.live import intake
from misstep.store.database import store_path
from tests.builder import false_refund, good_refund
from tests.formats.story import gen_ai, otlp_of
from tests.live.conftest import PROTOBUF, eventually
from tests.live.traffic import encoded, id_of, perform, provider_with, spans_of

MODE = "success-claimed-after-issue_refund-failed"
JSON = "application/json"


def test_an_instrumented_agent_s_failure_joins_its_mode(serve, misstep, save, rows):
    misstep("scan", save(false_refund("A-1", id="a"), false_refund("A-2", id="b")))
    server = serve("--quiet-for", "0.2")
    exporter = OTLPSpanExporter(f"{server.url}v1/traces", compression=Compression.Gzip)
    provider = provider_with(BatchSpanProcessor(exporter), **{"service.version": "2.1"})
    bad, good = (perform(provider.get_tracer("desk"), run) for run in (false_refund("B-7"), good_refund("B-8")))
    provider.shutdown()

    found = eventually(
        lambda: len(live := [run for run in rows("traces", "--tag", "2.1") if run["agent_id"]]) == 2 and live
    )
    assert {run["id"]: (run["agent"], run["modes"]) for run in found} == {bad: ("desk", [MODE]), good: ("desk", [])}
    assert bad in server.send(None, path=f"/traces?mode={MODE}", method="GET").body.decode()
    assert server.said() == ""


def test_a_new_mode_reaches_the_webhook_and_the_terminal(serve, hook):
    server = serve("--quiet-for", "0", "--webhook", hook.url)
    server.send(encoded(spans_of(false_refund("A-1")) + spans_of(false_refund("A-2"))))
    (alert,) = eventually(lambda: hook.posts)
    assert (alert["event"], alert["mode"]["slug"], alert["url"]) == ("new_mode", MODE, f"{server.url}modes/{MODE}")
    assert f"alert: {alert['text']}" in server.said()


def test_each_encoding_and_each_mistake_gets_the_answer_of_the_specification(serve, rows):
    server, binary = serve("--quiet-for", "0"), encoded(spans_of(good_refund()))
    text = json.dumps({"resourceSpans": [each["resourceSpans"][0] for each in otlp_of(gen_ai)]}).encode()
    for body, kind, packing, answer in [
        (binary, PROTOBUF, "identity", b""),
        (zlib.compress(binary), PROTOBUF, "deflate", b""),
        (b"", PROTOBUF, "identity", b""),
        (gzip.compress(text[:99]) + gzip.compress(text[99:]), f"{JSON}; charset=utf-8", "gzip", b"{}"),
        (b"\xef\xbb\xbf" + text, JSON, "identity", b"{}"),
        (b'{"somethingNew": 1}', JSON, "identity", b"{}"),
    ]:
        reply = server.send(body, kind, content_encoding=packing)
        assert (reply.status, reply.headers["content-type"], reply.body) == (200, kind.partition(";")[0], answer)
    eventually(lambda: len(rows("traces")) == 2)

    huge = bytes(intake.LARGEST_REQUEST + 1)
    for status, words, body, kind, more in [
        (400, "not OTLP protobuf", binary[:-9], PROTOBUF, {}),
        (400, "not JSON", b"<html>", JSON, {}),
        (400, "resourceSpans is not a list", b'{"resourceSpans": 3}', JSON, {}),
        (400, "not an OTLP request", b"[]", JSON, {}),
        (400, "not compressed", binary, PROTOBUF, {"content_encoding": "gzip"}),
        (400, "cut short", gzip.compress(binary)[:-9], PROTOBUF, {"content_encoding": "gzip"}),
        (413, "20 MiB", huge, PROTOBUF, {}),
        (413, "20 MiB", gzip.compress(huge), JSON, {"content_encoding": "gzip"}),
        (415, "Content-Type", text, "text/plain", {}),
        (415, "Content-Encoding", binary, PROTOBUF, {"content_encoding": "br"}),
        (405, "POST", None, JSON, {"method": "GET"}),
        (404, "/v1/traces", binary, PROTOBUF, {"path": "/"}),
        (404, "/v1/traces", binary, PROTOBUF, {"path": "/v1/metrics"}),
        (403, "another site", binary, PROTOBUF, {"origin": "https://example.com"}),
    ]:
        reply = server.send(body, kind, **more)
        said = Status.FromString(reply.body).message if kind == PROTOBUF else json.loads(reply.body)["message"]
        assert (reply.status, words in said, reply.headers["retry-after"]) == (status, True, None), said
    assert "answered with 413" in server.said()
    assert "Traceback" not in server.said()


def test_a_bad_span_costs_only_itself(serve, rows):
    server, spans = serve("--quiet-for", "0"), spans_of(false_refund())
    request = ExportTraceServiceRequest.FromString(encoded(spans))
    for _ in range(200):
        request.resource_spans[0].scope_spans[0].spans.add(trace_id=bytes(16), span_id=b"12345678")
    partial = ExportTraceServiceResponse.FromString(server.send(request.SerializeToString()).body).partial_success
    assert (partial.rejected_spans, "not all zero" in partial.error_message) == (200, True)

    text = {"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": "xyz", "spanId": "1"}, 7]}]}]}
    assert json.loads(server.send(json.dumps(text), JSON).body)["partialSuccess"]["rejectedSpans"] == "2"
    assert eventually(lambda: rows("traces"))[0]["id"] == id_of(spans)


def test_with_a_token_an_exporter_needs_it(serve):
    server, body = serve("--token", "t" * 20), encoded(spans_of(good_refund()))
    assert "needs its token" in Status.FromString(server.send(body).body).message
    assert server.send(body, authorization=f"Bearer {'t' * 20}").status == 200


def test_overload_gets_429_and_passes(serve):
    server, body = serve(), encoded(spans_of(good_refund()))
    address = urlsplit(server.url)
    with ExitStack() as slow_clients:
        for _ in range(64):
            client = slow_clients.enter_context(socket.create_connection((address.hostname, address.port)))
            head = f"POST /v1/traces HTTP/1.1\r\nhost: localhost\r\ncontent-type: {JSON}\r\ncontent-length: 9\r\n\r\n"
            client.sendall(head.encode())
        reply = eventually(lambda: (reply := server.send(body)).status == 429 and reply)
        assert reply.headers["retry-after"] == "2"
    eventually(lambda: server.send(body).status == 200)


def test_a_backlog_or_a_held_store_is_overload_too(monkeypatch):
    monkeypatch.setattr(intake, "_SECONDS_TO_WAIT_FOR_THE_STORE", 0)
    with closing(intake.Intake(store_path(), 2, lambda: None)) as door:

        def take():
            return door.take(encoded(spans_of(good_refund())), "traces", "protobuf", is_packed=False).result()

        assert take() == []
        with closing(sqlite3.connect(store_path())) as other, pytest.raises(StoreBusyError, match="another process"):
            other.execute("BEGIN IMMEDIATE")
            take()
        assert take() == []
    monkeypatch.setattr(intake, "_MOST_WAITING", 2)
    with closing(intake.Intake(store_path(), 2, lambda: None)) as door, pytest.raises(StoreBusyError, match="2 traces"):
        take()


def test_sigkill_loses_no_acknowledged_span(serve, rows):
    acknowledged = []

    def keep_sending(server):
        with suppress(OSError, HTTPException):
            while True:
                spans = spans_of(false_refund(f"A-{len(acknowledged)}"))
                # The root goes first, so that a run which lacked a later span would be read without it.
                if all(server.send(encoded([span])).status == 200 for span in reversed(spans)):
                    acknowledged.append(id_of(spans))

    for more in (10, 30):
        server, wanted = serve("--quiet-for", "0"), len(acknowledged) + more
        senders = [threading.Thread(target=keep_sending, args=[server]) for _ in range(3)]
        for sender in senders:
            sender.start()
        eventually(lambda wanted=wanted: len(acknowledged) >= wanted)
        server.process.send_signal(signal.SIGKILL)
        for sender in senders:
            sender.join()
    serve()
    eventually(lambda: not rows("store", "info")[0]["waiting"])
    assert set(acknowledged) <= {run["id"] for run in rows("traces") if run["modes"] == [MODE] and run["steps"] == 4}


def test_options_that_cannot_be_followed_stop_it_at_the_start(misstep):
    assert "https://" in misstep("serve", "--port", "0", "--webhook", "hooks.example/x", code=2).stderr
    assert "needs --score" in misstep("serve", "--port", "0", "--pass-at", "1", code=2).stderr
