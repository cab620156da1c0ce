"""How the time to serve each page grows with the store, and with the length of a run.

python benchmarks/pages.py [RUNS]
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from urllib.request import Request, urlopen

import misstep
from misstep.demo.runner import record_runs

SMALL, LARGE = 1_000, 100_000
PAGES = {
    "modes": "/",
    "a mode": "/modes/success-claimed-after-issue_refund-failed",
    "traces": "/traces",
    "traces, filtered": "/traces?show=graded_fail&agent=a1",
    "search with no match": "/traces?q=zebra",
    "a trace": "/trace?id=r5",
    "a trace of 2,000 steps": "/trace?id=long1",
    "the queue": "/review",
    "the queue, 2,000 steps": "/review?id=long1",
    "agreement": "/agreement",
    "profile": "/profile",
}


def runs(count: int) -> Iterator[dict]:
    examples, chance = list(record_runs()), random.Random(0)
    for n in range(count):
        run = chance.choice(examples)
        started = f"2026-{1 + n % 6:02}-{1 + n % 28:02}"
        yield run | {
            "id": f"r{n}",
            "task": f"{run['task']}-{n % (count // 20)}",
            "agent": f"a{n % 3}",
            "started_at": started,
        }
    messages: list[dict] = [{"role": "user", "content": "Please refund all my orders."}]
    for n in range(1000):
        call = {"id": f"c{n}", "function": {"name": "issue_refund", "arguments": json.dumps({"order_id": f"A-{n}"})}}
        result = "Error: card expired" if n == 700 else json.dumps({"lines": [{"n": n, "text": "word " * 20}] * 20})
        messages += [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{n}", "content": result},
        ]
    for n in (1, 2):
        yield {
            "id": f"long{n}",
            "task": "long",
            "messages": [*messages[: -2 * n], {"role": "assistant", "content": "Done."}],
        }


def timings(store: Path) -> dict[str, float]:
    misstep.sample(store=store)
    command = [sys.executable, "-m", "misstep", "serve", "--port", "0", "--store", store, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        base = json.loads(server.stdout.readline())["url"].rstrip("/")

        def seconds(path: str) -> float:
            started = time.perf_counter()
            with urlopen(Request(base + path, headers={"cookie": "misstep_reviewer=bench"})) as reply:
                reply.read()
            return time.perf_counter() - started

        try:
            return {name: median(seconds(path) for _ in range(3)) for name, path in PAGES.items()}
        finally:
            server.terminate()


def main(large: int) -> None:
    measured = []
    for count in (SMALL, large):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "runs.jsonl")
            with source.open("w", encoding="utf-8") as lines:
                lines.writelines(json.dumps(run) + "\n" for run in runs(count))
            misstep.scan(source, store=Path(folder, "store.db"))
            measured.append(timings(Path(folder, "store.db")))
    print(f"{'seconds':26}{SMALL:>9,}{large:>9,}    ratio")
    for name in PAGES:
        small, big = (each[name] for each in measured)
        print(f"{name:26}{small:9.2f}{big:9.2f}{big / small:9.1f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else LARGE)
