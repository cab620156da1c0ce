"""Tool spans under the names in Coval's span schema, beside a transcript of what was said."""

import pytest

from tests.formats.converted import converted, findings, steps

SAID = [
    ("user", "Hello."),
    ("assistant", "How can I help?"),
    ("user", "Please cancel order A-17."),
    ("assistant", "I've cancelled order A-17."),
    ("user", "Thanks."),
    ("assistant", "Goodbye."),
]
TRANSCRIPT = [
    {"role": role, "content": text, "start_time": 5 * turn, "end_time": 5 * turn + 3}
    for turn, (role, text) in enumerate(SAID)
]
FAILED = [("assistant", None, "cancel_order"), ("error", "Order has shipped")]


def span(name, start, attributes=None, **fields):
    return {"span_name": name, "timestamp": 1.8e9 + start, "span_attributes": attributes or {}} | fields


def heard(*words):
    return [span("stt", 10 * turn, {"transcript": text}) for turn, text in enumerate(words) if text is not None]


CANCEL = {"function.name": "cancel_order", "function.arguments": '{"order": "A-17"}'}
ERROR = {"status_code": "ERROR", "status_message": "Order has shipped"}
TOOL = span("llm_tool_call", 14, CANCEL, span_id="t1", **ERROR)


def pulled(spans, transcript=TRANSCRIPT):
    return {"simulated_conversation": {"simulation_id": "s1", "transcript": transcript}, "spans": spans}


@pytest.mark.parametrize(
    "spans",
    [
        [*heard("hello", "please cancel order a17", "thanks"), TOOL, TOOL],
        [*heard(None, "order a17"), TOOL],
        [*heard("", "", ""), TOOL],
        [span("conversation", 0), TOOL],
        [span("conversation", 0), span("tool_call", 12.9, CANCEL | {"tool.error": 1, "error.message": FAILED[1][1]})],
        [span("conversation", 0), span("execute_tool", 14, {"gen_ai.tool.name": "cancel_order"}, **ERROR)],
    ],
)
def test_a_failed_tool_span_is_a_step_in_its_turn_and_the_checks_see_it(misstep, rows, save, spans):
    (trace,) = converted(misstep, file := save(pulled(spans)))
    assert (steps(trace), trace.get("gaps")) == ([*SAID[:3], *FAILED, *SAID[3:]], None)
    assert "claimed_over_failed_write" in findings(misstep, rows, file)


def test_a_span_that_ended_well_with_no_result_is_a_call_and_no_finding(misstep, rows, save):
    lookups = [span("llm_tool_call", 13 + tenth / 10, {"function.name": "get_order"}) for tenth in range(4)]
    (trace,) = converted(
        misstep, file := save(pulled([span("conversation", 0), *lookups, span("llm_tool_call", 14, CANCEL)]))
    )
    assert (steps(trace)[7:9], findings(misstep, rows, file)) == ([FAILED[0], SAID[3]], [])


def test_a_call_that_the_transcript_has_counts_once_and_takes_the_spans_error(misstep, save):
    call = {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "cancel_order", "arguments": "{}"}}]}
    result = {"role": "tool", "tool_call_id": "c1", "content": "Order has shipped"}
    for logged in ([call], [call, result]):
        (trace,) = converted(misstep, save(pulled([TOOL], [*TRANSCRIPT[:3], *logged, *TRANSCRIPT[3:]])))
        assert steps(trace) == [*SAID[:3], *FAILED, *SAID[3:]]


def test_a_call_that_nothing_places_comes_before_the_last_reply_with_a_gap(misstep, save):
    (trace,) = converted(misstep, save(pulled([TOOL])))
    assert (steps(trace), "in which turn" in trace["gaps"][0]) == ([*SAID[:5], *FAILED, SAID[5]], True)
