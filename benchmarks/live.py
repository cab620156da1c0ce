"""Live traffic on loopback: how soon a failure is in its mode, and what the receiver holds while pages are served.

python -m benchmarks.live [SPANS_A_SECOND [SECONDS]]
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from statistics import median, quantiles
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace.export import BatchSpanProcessor

import misstep
from misstep.demo.runner import record_runs
from misstep.upkeep.forgetting import holdings
from tests.builder import false_refund
from tests.live.traffic import encoded, perform, provider_with, spans_of

MODE = "success-claimed-after-issue_refund-failed"
PAGES = ("", f"modes/{MODE}", "traces", "profile")
SPANS_A_REQUEST = 512  # The SDK's default.


@contextmanager
def serving(store: Path) -> Iterator[str]:
    misstep.scan(record_runs(), store=store)
    command = [sys.executable, "-m", "misstep", "serve", "--port", "0", "--store", store, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def fetch(request: str | Request) -> tuple[float, int, bytes]:
    started = time.perf_counter()
    try:
        with urlopen(request) as reply:
            body, status = reply.read(), reply.status
    except HTTPError as error:
        body, status = b"", error.code
    return time.perf_counter() - started, status, body


def seconds_to_its_mode(url: str, order: int) -> float:
    """From the end of the run. The exporter is flushed, as its own five-second delay is not misstep's."""
    provider = provider_with(BatchSpanProcessor(OTLPSpanExporter(f"{url}v1/traces")))
    trace = perform(provider.get_tracer("desk"), false_refund(f"Z-{order}"))
    ended = time.perf_counter()
    provider.shutdown()
    while MODE.encode() not in fetch(f"{url}trace?id={trace}")[2]:
        time.sleep(0.05)
    return time.perf_counter() - ended


def requests() -> Iterator[bytes]:
    """The example's runs, each with a prompt and a request of its own."""
    examples, chance = list(record_runs()), random.Random(0)

    def spans() -> Iterator[object]:
        for number in count():
            system, request, *rest = chance.choice(examples)["messages"]
            request = request | {"content": f"{request['content']} (Ticket {number // 4}.)"}
            yield from spans_of({"messages": [system, request, *rest]})

    stream = spans()
    while True:
        yield encoded(list(islice(stream, SPANS_A_REQUEST)))


def load(url: str, store: Path, rate: int, seconds: int) -> None:
    bodies = list(islice(requests(), -(-rate * seconds // SPANS_A_REQUEST)))
    at_rest = {page: median(fetch(url + page)[0] for _ in range(5)) for page in PAGES}
    before, started = holdings(store=store).runs, time.perf_counter()

    def send(number: int) -> tuple[float, int, bytes]:
        time.sleep(max(0, started + number * SPANS_A_REQUEST / rate - time.perf_counter()))
        return fetch(Request(f"{url}v1/traces", bodies[number], {"content-type": "application/x-protobuf"}))

    loaded: dict[str, list[float]] = {page: [] for page in PAGES}
    with ThreadPoolExecutor(4) as senders:
        sent = [senders.submit(send, number) for number in range(len(bodies))]
        while not sent[-1].done():
            for page in PAGES:
                took, status, _ = fetch(url + page)
                assert status == 200
                loaded[page].append(took)
                time.sleep(0.5)
    replies = [each.result() for each in sent]
    taken = sum(status == 200 for _, status, _ in replies) * SPANS_A_REQUEST
    behind, ended = holdings(store=store).waiting, time.perf_counter()
    while holdings(store=store).waiting > 1:
        time.sleep(0.2)
    runs, drained = holdings(store=store).runs - before, time.perf_counter() - ended
    waits = [took for took, _, _ in replies]
    print(f"{taken:,} of {len(bodies) * SPANS_A_REQUEST:,} spans acknowledged, offered at {rate:,} a second")
    print(f"  a request waited {median(waits):.2f} s at the median and {max(waits):.2f} s at most")
    print(f"  {runs:,} runs; {behind:,} were waiting at the end, and done {drained:.1f} s later")
    print(f"  {'page, seconds':52}{'at rest':>8}{'median':>8}{'95th':>8}")
    for page, times in loaded.items():
        print(
            f"  /{page:51}{at_rest[page]:8.2f}{median(times):8.2f}{quantiles(times, n=20, method='inclusive')[-1]:8.2f}"
        )


def main(rate: int = 2000, seconds: int = 60) -> None:
    with tempfile.TemporaryDirectory() as folder, serving(store := Path(folder, "store.db")) as url:
        first, *later = (seconds_to_its_mode(url, order) for order in range(6))
        print(
            f"in its mode after {first:.1f} s for a server's first trace, and at most {max(later):.1f} s for five more"
        )
        load(url, store, rate, seconds)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
