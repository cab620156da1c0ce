import json

import pytest

from tests.formats.converted import converted, findings, steps


def event(*parts, author="shop", invocation="e1", **fields):
    content = {"content": {"role": "model", "parts": list(parts)}} if parts else {}
    return {"author": author, "invocationId": invocation, "actions": {}} | content | fields


def call(call_id, name="lookup"):
    return {"functionCall": {"id": call_id, "name": name, "args": {"id": call_id}}}


def result(call_id, response, name="lookup"):
    return {"functionResponse": {"id": call_id, "name": name, "response": response}}


def session(*events):
    return {"id": "s1", "appName": "app", "events": list(events)}


STATE_ONLY = {"author": "system", "actions": {"stateDelta": {"visits": 1}}}
ASKED, ANSWER = event({"text": "Hello."}, author="user"), event({"text": "Done."})
THREE_CALLS = [
    ("user", "Hello."),
    *[("assistant", None, "lookup"), ("tool", "found")] * 3,
    ("assistant", "Done."),
]


def three_calls(*beside, **fields):
    used = (
        (event(call(name), *beside, **fields), STATE_ONLY, event(result(name, {"result": "found"}))) for name in "abc"
    )
    return [STATE_ONLY, ASKED, *(each for events in used for each in events), ANSWER, STATE_ONLY]


@pytest.mark.parametrize(
    "events",
    [
        three_calls(),
        three_calls({}),
        three_calls({"text": None, "thought_signature": "c2ln", "function_call": None}),
        three_calls(partial=True),
        [{key: value for key, value in each.items() if key != "invocationId"} for each in three_calls()],
        [each | {"content": json.dumps(each.get("content"))} for each in three_calls()],
    ],
)
def test_every_call_is_read_among_events_that_only_change_the_state(misstep, save, events):
    for records in ([session(*events)], events, [{"sessions": [{"id": "s1", "events": events}]}]):
        assert steps(*converted(misstep, save(*records))) == THREE_CALLS


def test_a_streamed_call_that_is_repeated_whole_counts_once(misstep, save):
    streamed = session(ASKED, event(call("a"), partial=True), event(call("a")), event(result("a", {"result": "found"})))
    assert steps(*converted(misstep, save(streamed))) == THREE_CALLS[:3]


def test_sessions_stay_apart_without_the_apps_name_or_as_rows(misstep, save):
    sessions = [{"id": name, "events": three_calls()} for name in "xy"]
    table = [each | {"session_id": name} for each in three_calls() for name in "xy"]
    for records in (sessions, table):
        traces = converted(misstep, save(*records))
        assert [(trace["id"], steps(trace)) for trace in traces] == [("x", THREE_CALLS), ("y", THREE_CALLS)]


def test_a_change_of_state_does_not_hide_the_error_before_it(misstep, save):
    (trace,) = converted(misstep, save(session(ASKED, event(errorCode="SAFETY", errorMessage="Blocked."), STATE_ONLY)))
    assert (trace["error"], trace.get("open")) == ("Blocked.", None)


PAUSE = [
    ASKED,
    event(call("c1", "delete_account")),
    event(call("c2", "adk_request_confirmation")),
    event(
        result("c1", {"error": "This tool call requires confirmation, please approve or reject."}, "delete_account"),
        actions={"requestedToolConfirmations": {"c1": {"confirmed": False}}},
    ),
]


def answered(confirmed, response):
    reply = event(result("c2", {"confirmed": confirmed}, "adk_request_confirmation"), author="user")
    return [*PAUSE, reply, event(result("c1", response, "delete_account")), event({"text": "I see."})]


@pytest.mark.parametrize(
    ("events", "roles", "found"),
    [
        (PAUSE, [], []),
        (answered(True, {"result": "gone"}), ["tool", "assistant"], []),
        (answered(False, {"error": "This tool call is rejected."}), ["error", "assistant"], ["user_refuses"]),
    ],
)
def test_a_request_for_confirmation_is_no_call_and_no_error(misstep, rows, save, events, roles, found):
    (trace,) = converted(misstep, file := save(session(*events)))
    assert steps(trace)[1] == ("assistant", None, "delete_account")
    assert ([step[0] for step in steps(trace)[2:]], trace.get("open", False)) == (roles, not roles)
    assert findings(misstep, rows, file) == found


def test_a_long_running_tools_later_news_is_no_second_result(misstep, save):
    pending, news = event(result("a", {"result": "pending"})), event(result("a", {"result": "found"}), author="user")
    (trace,) = converted(misstep, save(session(ASKED, event(call("a")), pending, news, ANSWER)))
    assert [message.get("mark") or message["role"] for message in trace["messages"]][2:4] == ["tool", "injected"]


def test_a_turn_that_was_rewound_is_left_out(misstep, save):
    wrong = [each | {"invocationId": "e2"} for each in (ASKED, ANSWER)]
    rewind = event(author="user", invocation="e3", actions={"rewindBeforeInvocationId": "e2"})
    (trace,) = converted(misstep, save(session(ASKED, ANSWER, *wrong, rewind)))
    assert (len(trace["messages"]), trace["metadata"]["rewound_messages"]) == (2, 2)


def test_a_listing_of_sessions_names_what_to_save(misstep, save):
    assert "get_session" in misstep("convert", save({"sessions": [session()]}), code=2).stderr
