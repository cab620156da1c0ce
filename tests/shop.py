"""Many runs of one made-up agent, in which no check finds anything."""

import random

from tests.builder import run, say, system, use, user

PROMPT = "You help the customers of a plant shop."


def cancellation(task, trial=0, *, lookup=True, status="pending", order=None, extra=None, prompt=PROMPT, **fields):
    """Steps 2 and 3 are the lookup, and 4 and 5 the cancellation."""
    number = f"PL-{1000 + task}"
    record = {"order_id": number, "status": status} if order is None else order
    return run(
        system(prompt),
        user(f"Please cancel order {number}, as I no longer need it."),
        use("get_order", record, order_id=number) if lookup else [],
        use("cancel_order", {"cancelled": True}, **{"order_id": number, "reason": "unwanted"} | (extra or {})),
        say(f"Order {number} is cancelled."),
        **{"id": f"t{task}-{trial}", "task": f"t{task}"} | fields,
    )


def enquiry(task, trial=0, *, status="shipped", answer="12.50", lookup=True, **fields):
    number = f"PL-{5000 + task}"
    return run(
        system(PROMPT),
        user(f"What does it cost to return order {number}?"),
        use("get_order", {"order_id": number, "status": status}, order_id=number),
        use("get_fees", {"small": 12.5, "large": 20}) if lookup else [],
        say(f"The fee is {answer} for that order."),
        **{"id": f"q{task}-{trial}", "task": f"q{task}"} | fields,
    )


def with_fault(fault, *, fails=1.0, others_fail=0.0, tasks=30, trials=4, seed=0):
    """Graded cancellations. One trial of each task has the fault, given as `cancellation`'s arguments."""
    draw = random.Random(seed)
    runs = []
    for task in range(tasks):
        for trial in range(trials):
            is_faulty = trial == task % trials
            outcome = "fail" if draw.random() < (fails if is_faulty else others_fail) else "pass"
            runs.append(cancellation(task, trial, outcome=outcome, **(fault if is_faulty else {})))
    return runs


def by_id(survey):
    return {trace.id: trace for trace in survey.traces}
