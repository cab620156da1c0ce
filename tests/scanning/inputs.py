import json
from pathlib import Path

import misstep
from misstep.core.scope import Scope
from misstep.demo.runner import record_runs
from misstep.modes.opening import open_store
from tests.builder import false_refund
from tests.formats.story import gen_ai, otlp_of


def runs(copies=1, first=0):
    return [
        run | {"id": f"{run['id']}-{copy}", "task": f"{run['task']}-{copy // 2}", "tools": []}
        for copy in range(first, first + copies)
        for run in record_runs()
    ]


def lines(records):
    return "".join(f"{record if isinstance(record, str) else json.dumps(record)}\n" for record in records)


def untidy_folder():
    """Long files with faults in them, one that turns into spans halfway, and small ones."""
    examples, twin, folder = runs(), false_refund(), Path("logs")
    folder.mkdir()
    faults = ["{not json", "", {"note": "no run"}, {"messages": 3}, false_refund("B-1", id=examples[0]["id"])]
    (folder / "a.jsonl").write_text(lines([*examples[:30], twin, *faults, *examples[30:60], twin]))
    (folder / "b.jsonl").write_bytes(b"\xef\xbb\xbf" + lines([*examples[60:90], twin]).replace("\n", "\r\n").encode())
    (folder / "c.json").write_text(json.dumps([examples[90], twin], indent=1))
    (folder / "m.jsonl").write_text(lines([twin, "{cut", *examples[91:], *otlp_of(gen_ai)]))
    (folder / "notes.txt").write_text("Nothing to see.")
    return "logs"


def stored(store):
    with open_store(Path(store)) as held:
        return [held.trace(key) for key in held.keys(Scope())]


def conclusions(store):
    found = misstep.survey(store=store)
    for mode in found.every_mode:
        mode.trend = None
    return found
