"""A project that people have reviewed in every way that they can."""

from datetime import UTC, datetime, timedelta

import misstep
from misstep.core.label import PAGE, QUEUE, Label
from misstep.demo.runner import record_runs
from misstep.modes.opening import existing_store
from misstep.review.labelling import add_labels
from tests import readers
from tests.builder import broken_promise, false_refund

REFUND, CANCEL = "success-claimed-after-issue_refund-failed", "cancel_order-without-approval"
ONE_PAGE, DAMAGED = "one-page-of-list_orders-taken-as-all", "get_order-result-damaged"
TWICE, OUTAGE, QUIT = "issue_refund-made-twice", "track_parcel-unavailable", "quit-after-empty-search"
SHIPPED = "cancels-shipped-order"
READER = "python:tests.readers:careful"
FAULTY, MENDED = "python:misstep.demo.agent:faulty", "python:misstep.demo.agent:mended"


def timed(runs):
    """Over February and March 2026."""
    start = datetime(2026, 2, 1, tzinfo=UTC)
    return [run | {"started_at": (start + timedelta(days=n * 7 % 58)).isoformat()} for n, run in enumerate(runs)]


def graded():
    return timed(record_runs())


def ungraded():
    """Their rate needs a sample. Two of them have one id."""
    twins = [false_refund("A-7001", id="twin"), broken_promise("A-7002", id="twin")]
    return timed(run | {"agent": "desk"} for run in (*readers.shop(12), *twins))


def is_bad(run):
    return run.startswith("twin") or run in ("t0-0", "t4-0", "t8-0")


def say(store, source, *labels):
    with existing_store(store) as held:
        return add_labels(held, labels, source)


def take_back(store, label):
    with existing_store(store) as held:
        held.review.retract(label)


def review(store):
    """Of a store that holds both sets of runs."""
    desk = misstep.Scope(agent="desk")
    misstep.discover_modes(model=READER, plan=misstep.Plan(policy="no"), scope=desk, store=store)
    picks = [row.trace for row in misstep.sample(8, seed=1, mix=(1, 0, 0), scope=desk, store=store).rows]
    say(store, QUEUE, *(Label(trace=n, reviewer="ana", verdict="genuine" if is_bad(n) else "pass") for n in picks))
    rude = {"impact": "loud", "step": 1, "mode": "Rude to the caller", "note": "Two lines.\nÉtonnant, 返金."}
    say(store, "sheet.csv", Label(trace="address-29-a", reviewer="ben", verdict="genuine", **rude))
    say(store, PAGE, Label(trace="twin", reviewer="ben", verdict="genuine"))
    say(store, PAGE, Label(trace="refund-5-a", reviewer="ben", verdict="unsure"))
    say(store, PAGE, Label(trace="refund-5-a", reviewer="ben", verdict="genuine", impact="catastrophic"))
    say(store, PAGE, Label(trace="refund-1-a", reviewer="ana", verdict="label_problem"))
    take_back(store, *say(store, PAGE, Label(trace="cancel-9-a", reviewer="ana", verdict="bad_item")))

    def decide(action, *slugs, **more):
        misstep.decide_modes(action, *slugs, reviewer="ana", store=store, **more)

    decide("confirm", REFUND, CANCEL, SHIPPED)
    decide("reject", OUTAGE, QUIT)
    decide("reopen", QUIT)
    decide("rename", ONE_PAGE, title="Adds up one page")
    decide("set", DAMAGED, severity="critical", side="environment")
    decide("merge", TWICE, into=REFUND)
    decide("split", REFUND, where='run.task == "refund-5"', into="fifth-refund", title="The fifth refund")
    misstep.decide_modes("fixed", CANCEL, store=store)
    mined = [rule.name for rule in misstep.list_rules(store=store) if rule.author == "mining"]
    misstep.decide_rules(mined[:1], "dropped", store=store)
    misstep.decide_rules([SHIPPED], "accepted", store=store)
