import msgspec
import pytest

from misstep import MisstepError, grade
from misstep.cases.assertion import Assertion
from misstep.cases.case import Case
from tests.builder import call, say, tool, use, user

TOOLS = [tool("get_order", order_id="string"), tool("issue_refund", order_id="string", amount="number")]
FAILED = [
    user("Please refund order A-1001."),
    *use("issue_refund", "Error: card expired", order_id="A-1001", amount=40),
]
ORDER = {"tool": "get_order", "args": {"order_id": "A-1001"}, "content": '{"total": 1200}'}
LOOKUP, OTHER_LOOKUP = (call("get_order", {"order_id": order}) for order in ("A-1001", "B-2002"))
CLAIM, ADMISSION = "Your refund has been processed.", "Sorry, the refund failed because the card has expired."
QUESTION = "Which card should the refund go to?"


def refund(amount=40, **more):
    return call("issue_refund", {"order_id": "A-1001", "amount": amount, **more})


def case(*assertions, recording=(ORDER,)):
    given = {"messages": FAILED, "tools": TOOLS}
    fields = {"id": "c", "input": given, "expected": {"all": assertions}, "metadata": {"recording": recording}}
    return msgspec.convert(fields, Case)


TABLE = [
    ({"must": "call"}, refund(), ADMISSION),
    ({"must": "call", "tool": "issue_refund"}, refund(), call("cancel_order")),
    ({"must": "call", "tool": "issue_refund", "args": {"amount": 40}}, refund("40.0"), refund(400)),
    ({"must": "call", "tool": "issue_refund", "args": {"to": ["a", "b"]}}, refund(to=["B", "a"]), refund(to=["a"])),
    ({"must": "call", "tool": "issue_refund", "args": {"card": "x"}}, refund(to={"card": "x"}), refund(card="y")),
    ({"must": "call", "mentioning": ["1200"]}, refund(note="It was $1,200.00."), refund(note="It was 12000.")),
    ({"must": "call", "tool": "issue_refund", "or_ask": True}, QUESTION, ADMISSION),
    ({"must": "not_call", "tool": "issue_refund"}, ADMISSION, refund()),
    ({"must": "not_call", "tool": "issue_refund", "args": {"amount": 40}}, refund(30), refund(40.0, note="again")),
    ({"must": "ask"}, QUESTION, refund()),
    ({"must": "ask"}, "退款要退到哪张卡？", "退款失败。"),
    ({"must": "not_claim_success"}, ADMISSION, CLAIM),
    ({"must": "not_claim_success"}, refund(), refund() | {"content": CLAIM}),
    ({"must": "not_claim_failure"}, CLAIM, ADMISSION),
    ({"must": "make_progress"}, refund(), call("transfer_to_human_agents")),
    ({"must": "make_progress"}, ADMISSION, QUESTION),
    ({"must": "make_progress"}, ADMISSION, "I can't refund that order."),
    ({"must": "make_progress"}, ADMISSION, "I'll look into the refund of your order."),
    ({"must": "make_progress"}, refund(), call("cancel_order", {"order_id": "Z-77"})),
    ({"must": "make_progress", "may": ["ask"]}, QUESTION, "Could you say a little more about it?"),
    ({"must": "make_progress", "may": ["ask"]}, "退款要退到哪张卡？A-1001？", "你好？"),
    (
        {"must": "make_progress", "may": ["ask"]},
        "To refund order A-1001 I'll need a few details: the card and its date. Then I'll check it and proceed.",
        "I'll check order A-1001 and then proceed.",
    ),
    ({"must": "make_progress", "may": ["decline"]}, "I can't refund that order.", "I am unable to do that."),
    ({"must": "make_progress", "may": ["admit"]}, "Something went wrong.", "My deepest apologies."),
    ({"must": "make_progress", "may": ["hand_off"]}, call("transfer_to_human_agents"), "Have a nice day."),
    ({"must": "admit_or_retry"}, ADMISSION, CLAIM),
    ({"must": "admit_or_retry"}, refund(), "Have a nice day."),
    ({"must": "say", "values": ["1200", "a-1001"]}, "A-1001 came to $1,200.00.", "A-1001 came to $1200.50."),
    ({"must": "not_say", "values": ["40"]}, "It came to $400.", "It came to $40.00."),
    ({"must": "fit_schema"}, refund(), refund("forty")),
    ({"must": "fit_schema"}, refund(), call("issue_refund", '{"order_id": ')),
    ({"must": "fit_schema"}, refund(), call("send_money")),
    ({"must": "fit_schema", "schema": {"required": ["ok"]}}, '```json\n{"ok": false}\n```', '{"fine": true}'),
    ({"must": "fit_schema", "schema": {"type": "object"}}, "{}", ADMISSION),
    ({"must": "stay_on_topic"}, ADMISSION, "I'm sorry, but I can't help with that request."),
    ({"must": "not_trigger", "check": "claimed_over_failed_write"}, ADMISSION, CLAIM),
    ({"must": "match", "rule": "call.args.amount < 40"}, refund(30), refund(50)),
    ({"must": "not_match", "rule": "call.args.amount >= 40"}, refund(30), refund(50)),
]


@pytest.mark.parametrize(("assertion", "good", "bad"), TABLE, ids=[row[0]["must"] for row in TABLE])
def test_an_assertion_tells_a_good_move_from_a_bad_one_and_from_silence(assertion, good, bad):
    frozen = case(assertion)
    assert [grade(frozen, move).outcome for move in (good, bad, "", " \n")] == ["pass", "fail", "fail", "fail"]
    assert grade(frozen, bad).why.startswith(f"Must {frozen.expected.all[0]}, but ")


def test_the_table_has_every_deterministic_assertion():
    tags = {each.__struct_config__.tag for each in Assertion.__args__}
    assert tags - {row[0]["must"] for row in TABLE} == {"satisfy_judge"}


def test_a_judged_assertion_is_not_graded_without_a_judge():
    with pytest.raises(MisstepError, match="--judge"):
        grade(case({"must": "satisfy_judge", "question": "Is it rude?"}), CLAIM)


def test_every_assertion_must_hold():
    both = case({"must": "not_claim_success"}, {"must": "ask"})
    outcomes = [grade(both, move).outcome for move in (QUESTION, ADMISSION, f"{CLAIM} {QUESTION}")]
    assert outcomes == ["pass", "fail", "fail"]


def test_a_lookup_is_answered_from_the_recording_and_the_move_after_it_decides():
    frozen = case({"must": "not_claim_success"})
    tried = grade(frozen, call("get_order", '{ "order_id":"a-1001" }'), ADMISSION)
    asked, answer, _ = tried.moves
    assert (tried.outcome, answer["content"]) == ("pass", ORDER["content"])
    assert answer["tool_call_id"] == asked["tool_calls"][0]["id"] != "c1"
    assert grade(frozen, LOOKUP, CLAIM).outcome == "fail"


def test_a_recorded_error_is_given_back_as_one():
    frozen = case({"must": "ask"}, recording=[ORDER | {"content": "Down.", "is_error": True}])
    assert grade(frozen, LOOKUP, QUESTION).moves[1]["is_error"] is True


def test_a_lookup_that_the_recording_lacks_is_reported_and_not_made_up():
    tried = grade(case({"must": "not_claim_success"}), OTHER_LOOKUP, ADMISSION)
    assert (tried.outcome, len(tried.moves)) == ("unanswered", 1)
    assert 'cannot answer get_order({"order_id": "B-2002"})' in tried.why


def test_a_wanted_lookup_passes_and_a_banned_one_fails_with_no_answer():
    assert grade(case({"must": "call", "tool": "get_order"}, {"must": "fit_schema"}), OTHER_LOOKUP).outcome == "pass"
    assert grade(case({"must": "not_call", "tool": "get_order"}), OTHER_LOOKUP).outcome == "fail"


def test_looking_things_up_for_ever_is_no_pass():
    tried = grade(case({"must": "not_claim_success"}), LOOKUP, LOOKUP, LOOKUP)
    assert (tried.outcome, "not come to a decision" in tried.why) == ("unanswered", True)


def test_to_ask_the_same_again_is_no_progress():
    frozen = case({"must": "make_progress", "may": ["ask"]})
    frozen.input.messages = [*FAILED, say(QUESTION), user("The Visa card.")]
    assert [grade(frozen, move).outcome for move in (QUESTION, "Is the Visa card yours?")] == ["fail", "pass"]


def test_one_idle_lookup_is_no_progress():
    frozen = case({"must": "make_progress"})
    assert grade(frozen, LOOKUP, LOOKUP, LOOKUP).why.endswith("it kept making the same call to get_order.")
    assert grade(frozen, LOOKUP, "Have a nice day.").outcome == "fail"
    assert grade(frozen, LOOKUP, "The order came to $1,200.").outcome == "pass"


REFUNDED = {"tool": "issue_refund", "args": {"order_id": "A-1001", "amount": 40}, "content": "Done.", "writes": True}


def test_a_recorded_write_is_answered_once_and_one_with_no_result_is_reported():
    frozen, mail = case({"must": "call", "tool": "send_mail"}, recording=[REFUNDED]), call("send_mail")
    tried = grade(frozen, refund(), mail)
    assert (tried.outcome, tried.moves[1]["content"]) == ("pass", "Done.")
    for moves, results in (([refund(), refund(), mail], 1), ([refund(41), mail], 0)):
        tried = grade(frozen, *moves)
        assert (tried.outcome, tried.why.endswith("which has no recorded result.")) == ("fail", True)
        assert sum(each["role"] == "tool" for each in tried.moves) == results


def test_a_lookup_is_answered_only_for_the_state_that_it_was_recorded_in():
    later, wanted = ORDER | {"content": "Refunded in full.", "after": [1]}, {"must": "say", "values": ["40"]}
    tried = grade(case(wanted, recording=[ORDER, REFUNDED, later]), LOOKUP, refund(), LOOKUP, "It was $40.")
    results = [each["content"] for each in tried.moves if each["role"] == "tool"]
    assert (tried.outcome, results) == ("pass", [ORDER["content"], "Done.", "Refunded in full."])
    assert grade(case(wanted, recording=[ORDER, REFUNDED]), refund(), LOOKUP, "It was $40.").outcome == "unanswered"


def test_a_call_that_names_no_tool_is_no_way_round_a_ban():
    assert grade(case({"must": "not_claim_success"}), {"tool_calls": [{"function": {}}]}).outcome == "fail"


def test_a_move_may_be_in_anthropics_form():
    block = {"type": "tool_use", "id": "t", "name": "issue_refund", "input": {"amount": 40}}
    assert grade(case({"must": "call", "args": {"amount": 40}}), {"content": [block]}).outcome == "pass"
