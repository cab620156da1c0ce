import pytest

from misstep import scan
from tests.shop import by_id, cancellation, enquiry


def usual(count=41):
    return [cancellation(task) for task in range(count)] + [enquiry(task) for task in range(20)]


def test_a_breach_says_how_usual_the_habit_is():
    found = scan([*usual(), cancellation(90, lookup=False), cancellation(91, lookup=False)])
    (mode,) = found.modes
    assert (mode.slug, sorted(mode.traces)) == ("cancel_order-without-get_order", ["t90-0", "t91-0"])
    assert mode.evidence[0].explanation == (
        "41 of 43 calls to cancel_order came after get_order for the same id; this one did not."
    )
    assert {trace.id for trace in found.traces[:2]} == set(mode.traces)


@pytest.mark.parametrize(
    ("odd", "kind", "step", "words"),
    [
        ({"status": "shipped"}, "unusual_state", 4, "get_order.status was pending; at this one it was shipped"),
        ({"order": {"order_id": "PL-1090"}}, "unusual_result", 3, "{order_id, status}; this one was {order_id}"),
        ({"order": "see above"}, "unusual_result", 3, "this one was see above"),
    ],
)
def test_other_habits(odd, kind, step, words):
    found = by_id(scan([*usual(), cancellation(90, **odd)]))
    (finding,) = found.pop("t90-0").findings
    assert (finding.kind, finding.step) == (kind, step)
    assert words in finding.explanation
    assert not any(trace.findings for trace in found.values())


def confirmed(task):
    trace = cancellation(task)
    trace["messages"][4:4] = [
        {"role": "assistant", "content": "Shall I cancel it?"},
        {"role": "user", "content": "Yes."},
    ]
    return trace


def test_a_missing_confirmation_is_noted_where_the_agent_nearly_always_gets_one():
    (finding,) = by_id(scan([*map(confirmed, range(30)), cancellation(90)]))["t90-0"].findings
    assert finding.explanation == "30 of 31 calls to cancel_order followed a yes from the user; this one did not."


def test_a_value_from_an_unusual_place_is_noted():
    def paid(task, card):
        order = {"order_id": f"PL-{1000 + task}", "card_id": "card_4401"}
        return cancellation(task, order=order, extra={"card_id": card}, prompt="The shop's own card is card_9902.")

    found = by_id(scan([*(paid(task, "card_4401") for task in range(30)), paid(90, "card_9902")]))
    (finding,) = found["t90-0"].findings
    assert finding.explanation.endswith("took card_id from get_order; this one took it from the prompt.")


@pytest.mark.parametrize(
    "others",
    [
        [cancellation(task) for task in range(10)],
        [cancellation(task % 2, task) for task in range(40)],
        [cancellation(task, lookup=task % 4 > 0) for task in range(40)],
    ],
    ids=["too few calls", "too few tasks", "too many exceptions"],
)
def test_what_is_no_norm(others):
    assert by_id(scan([*others, cancellation(90, lookup=False)]))["t90-0"].findings == []


def test_each_agent_has_its_own_norms():
    careful = [cancellation(task, agent="careful") for task in range(400)]
    hasty = [cancellation(task, 1, agent="hasty", lookup=False) for task in range(400, 430)]
    assert not any(trace.findings for trace in scan(careful + hasty).traces)


def test_a_status_that_the_agent_never_met_before_is_only_a_note():
    (finding,) = by_id(scan([*map(cancellation, range(40)), cancellation(90, status="shipped")]))["t90-0"].findings
    assert (finding.kind, finding.standing) == ("unusual_state", "note")
