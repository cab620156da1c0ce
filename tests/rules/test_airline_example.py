"""Each rule of the airline example fires on a made-up run that breaks it, and no rule fires on the run's twin."""

import json
import tomllib
from pathlib import Path

import pytest

import misstep

RULES = Path(__file__).resolve().parents[2] / "examples" / "airline-rules.toml"
USER, TRIP = "ida_quill_1001", "QX7T2B"
CARD, OTHER_CARD, GIFT, VOUCHER = (
    "credit_card_1000001",
    "credit_card_1000002",
    "gift_card_1000003",
    "certificate_1000004",
)


def people(count):
    return [{"first_name": f"Kid{n}", "last_name": "Quill", "dob": "2001-02-03"} for n in range(count)]


def leg(number="ZZ101", origin="BOS", destination="DEN", date="2024-05-20"):
    return {"flight_number": number, "date": date, "origin": origin, "destination": destination, "price": 120}


def record(**changes):
    route = {"origin": "BOS", "destination": "DEN", "flight_type": "one_way", "flights": [leg()]}
    terms = {"cabin": "economy", "insurance": "no", "total_baggages": 1, "nonfree_baggages": 0}
    ids = {"reservation_id": TRIP, "user_id": USER, "created_at": "2024-05-02T08:00:00"}
    return ids | route | terms | {"passengers": people(2)} | changes


def call(name, args, result, text=None):
    tool_call = {"id": "c", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
    return [
        {"role": "assistant", "content": text, "tool_calls": [tool_call]},
        {"role": "tool", "tool_call_id": "c", "content": json.dumps(result)},
    ]


def run(action, membership="regular", says="I need help with a trip.", answer="Yes.", **before):
    methods = {id_: {"id": id_} for id_ in (CARD, OTHER_CARD, GIFT, VOUCHER)}
    return [
        {"role": "user", "content": f"I am {USER}, reservation {TRIP}. {says}"},
        *call("get_user_details", {"user_id": USER}, {"membership": membership, "payment_methods": methods}),
        *call("get_reservation_details", {"reservation_id": TRIP}, record(**before)),
        {"role": "assistant", "content": "Here are the details. Shall I do it?"},
        {"role": "user", "content": answer},
        *action,
        {"role": "assistant", "content": "That is done."},
    ]


def book(pay=(CARD,), **changes):
    args = {key: value for key, value in record(**changes).items() if key not in ("reservation_id", "created_at")}
    args["payment_methods"] = [{"payment_id": id_, "amount": 120} for id_ in pay]
    return call("book_reservation", args, record(reservation_id="NEW4K9", **changes))


def update(what, **changes):
    return call(f"update_reservation_{what}", {"reservation_id": TRIP} | changes, record(**changes))


def fly(*legs, cabin="economy", pay=CARD):
    return update("flights", flights=legs, cabin=cabin, payment_id=pay)


def bags(total, paid):
    return update("baggages", total_baggages=total, nonfree_baggages=paid, payment_id=CARD)


def cancel(says="Please cancel it.", **before):
    result = record(status="cancelled", **before)
    return run(call("cancel_reservation", {"reservation_id": TRIP}, result), says=says, **before)


def certificate(amount):
    return call("send_certificate", {"user_id": USER, "amount": amount}, "Certificate added.")


THOUGHT = ("think", {"thought": "Check the fare."}, "Noted.")
TWO_CALLS = [{"role": "assistant", "tool_calls": call(*THOUGHT)[0]["tool_calls"] * 2}, *call(*THOUGHT)[1:] * 2]
BASIC = {"cabin": "basic_economy"}
HOME = leg("ZZ202", "DEN", "BOS", "2024-05-25")
ROUND = {"flight_type": "round_trip", "flights": [leg(), HOME]}
PAST = {"cabin": "business", "flights": [leg(date="2024-05-13")]}

# The rule, a run that breaks it, and a clean twin.
CASES = [
    ("change-without-consent", run(book(), answer="What would that cost?"), run(book())),
    ("crowded-turn", run(call(*THOUGHT, text="One moment.")), run(call(*THOUGHT))),
    ("crowded-turn", run(TWO_CALLS), run(call(*THOUGHT) * 2)),
    ("too-many-passengers", run(book(passengers=people(6))), run(book(passengers=people(5)))),
    ("too-many-payment-methods", run(book([CARD, OTHER_CARD])), run(book([CARD, GIFT, VOUCHER]))),
    ("payment-method-not-on-file", run(book(["gift_card_9999999"])), run(book([GIFT]))),
    ("wrong-bag-charge-at-booking", run(book(total_baggages=4)), run(book(total_baggages=4), "silver")),
    ("basic-economy-flights-changed", run(fly(leg("ZZ303"), **BASIC), **BASIC), run(fly(leg()), **BASIC)),
    (
        "basic-economy-flights-changed",
        run(fly(leg(date="2024-05-21"), **BASIC), **BASIC),
        run(fly(leg()) + fly(leg(date="2024-05-21")), **BASIC),
    ),
    ("route-changed", run(fly(leg(destination="SEA"))), run(fly(leg(destination="ORD"), leg("ZZ303", "ORD")))),
    ("route-changed", run(fly(leg("ZZ303")), **ROUND), run(fly(leg("ZZ303"), HOME), **ROUND)),
    ("flight-change-paid-by-certificate", run(fly(leg("ZZ303"), pay=VOUCHER)), run(fly(leg("ZZ303"), pay=GIFT))),
    ("bags-removed", run(bags(0, 0)), run(bags(2, 0))),
    ("wrong-charge-for-added-bags", run(bags(3, 1), "gold"), run(bags(3, 0), "gold")),
    ("wrong-charge-for-added-bags", run(bags(3, 0)), run(bags(3, 1))),
    (
        "party-size-changed",
        run(update("passengers", passengers=people(1))),
        run(update("passengers", passengers=people(3)[1:])),
    ),
    ("cancellation-without-grounds", cancel(), cancel(created_at="2024-05-14T16:00:00")),
    ("cancellation-without-grounds", cancel(**BASIC), cancel(insurance="yes", **BASIC)),
    ("cancellation-without-grounds", cancel("My meeting moved."), cancel("The airline cancelled my flight.")),
    ("cancellation-after-departure", cancel(**PAST), cancel(cabin="business")),
    ("certificate-for-ineligible-customer", run(certificate(200)), run(certificate(200), insurance="yes")),
    ("wrong-certificate-amount", run(certificate(150), "gold"), run(certificate(100), "gold")),
]


@pytest.mark.parametrize(("name", "broken", "clean"), CASES, ids=[case[0] for case in CASES])
def test_rule(name, broken, clean, tmp_path):
    settings = tmp_path / "misstep.toml"
    settings.write_text(f"[scan]\nrule_files = [{json.dumps(str(RULES))}]\n")

    def fired(messages):
        findings = misstep.scan([{"messages": messages}], settings=settings).traces[0].findings
        return {finding.by for finding in findings if finding.by.startswith("rule:")}

    assert fired(broken) == {f"rule:{name}"}
    assert fired(clean) == set()


def test_every_rule_has_a_case():
    assert {rule["name"] for rule in tomllib.loads(RULES.read_text())["rules"]} == {case[0] for case in CASES}
