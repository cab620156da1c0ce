from tests.formats.converted import converted, findings, steps

REPORT = {"job_id": "j1", "room_id": "RM_1", "room": "desk", "options": {}}
CLOSE = {"type": "close", "reason": "user_initiated"}


def said(role, text, time):
    return {
        "type": "conversation_item_added",
        "item": {"type": "message", "role": role, "content": [text], "created_at": time},
    }


def test_a_report_with_no_history_is_read_from_its_events(misstep, save):
    call = {"type": "function_call", "call_id": "c", "name": "refund", "arguments": "{}", "created_at": 1.8e9 + 2}
    output = {
        "type": "function_call_output",
        "call_id": "c",
        "output": "expired",
        "is_error": True,
        "created_at": 1.8e9 + 3,
    }
    ran = {"type": "function_tools_executed", "function_calls": [call], "function_call_outputs": [output]}
    events = [said("user", "Refund.", 1.8e9), ran, said("assistant", "One moment.", 1.8e9 + 1), CLOSE]
    for history in ({}, {"chat_history": {"items": []}}):
        (trace,) = converted(misstep, save(REPORT | history | {"events": events}))
        assert steps(trace) == [
            ("user", "Refund."),
            ("assistant", "One moment."),
            ("assistant", None, "refund"),
            ("error", "expired"),
        ]
        assert (trace["id"], trace["stop_reason"]) == ("j1", "user_initiated")


def test_a_session_that_failed_before_a_word_is_a_run_with_its_error(misstep, save):
    failure = {"type": "error", "error": {"type": "tts_error", "recoverable": False}}
    (trace,) = converted(misstep, save(REPORT | {"chat_history": {"items": []}, "events": [failure]}))
    assert (trace["messages"], trace["error"]) == ([], "infrastructure error: tts_error")


def test_a_session_in_which_nobody_spoke_is_found(misstep, rows, save):
    assert findings(misstep, rows, save(REPORT | {"events": [CLOSE]})) == ["empty_conversation"]


def test_a_report_with_neither_history_nor_events_names_what_is_missing(misstep, save):
    assert "neither `chat_history` nor `events`" in misstep("convert", save(REPORT), code=2).stderr
