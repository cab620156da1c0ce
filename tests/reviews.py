"""Runs and labels for the tests of sampling, rates and the app."""

import csv
from pathlib import Path

import misstep
from tests.builder import broken_promise, false_refund, good_refund, run, say, use, user

STORE = ".misstep/store.db"
REFUND, PROMISE = "success-claimed-after-issue_refund-failed", "ended-on-a-promise"
_THINGS = "lamp desk chair sofa rug vase clock kettle mirror shelf".split()


def lookup(number, **fields):
    """A sound run that is no near-duplicate of the 999 next to it."""
    things = " and ".join(
        _THINGS[number // place % 10] + ending for place, ending in ((1, ""), (10, "s"), (100, "let"))
    )
    steps = use("get_stock", {"in_stock": True}, query=things)
    return run(user(f"Do you have the {things} in stock?"), steps, say("Yes, we do."), **fields)


def mixed(clean=60, refunds=12, promises=8, **fields):
    """The ids of those that fail start with `bad`."""
    makers = (
        (good_refund, "ok", clean // 2),
        (false_refund, "bad-refund", refunds),
        (broken_promise, "bad-promise", promises),
    )
    start = fields.pop("start", 0)
    orders = [
        make(f"A-{1000 * place + n + 1000}", id=f"{name}-{n}", **fields)
        for place, (make, name, count) in enumerate(makers)
        for n in range(start, start + count)
    ]
    return orders + [lookup(n, id=f"fine-{n}", **fields) for n in range(start, start + clean - clean // 2)]


def scan(runs, **options):
    return misstep.scan(runs, store=STORE, **options)


def truth(trace):
    return "genuine" if trace.startswith("bad") else "pass"


def label(verdicts, reviewer="ana", name="labels.csv"):
    """Each value is a verdict, or a row's other cells."""
    rows = [
        {"trace": trace, "reviewer": reviewer} | (v if isinstance(v, dict) else {"verdict": v})
        for trace, v in verdicts.items()
    ]
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["trace", "reviewer", "verdict", "impact", "step", "mode", "note"])
        writer.writeheader()
        writer.writerows(rows)
    return misstep.import_labels(name)


def label_truly(rows):
    return label({row.trace: truth(row.trace) for row in rows})


def read_sheet(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_sheet(name, rows, **dialect):
    with Path(name).open("w", encoding=dialect.pop("encoding", "utf-8"), newline="", errors="replace") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
