import base64
import json

import pytest

from misstep import convert
from misstep.core.settings import Settings
from misstep.scanning.examining import assess
from tests.formats import story
from tests.formats.samples import calls_of, outline, read_all
from tests.formats.story import ANSWER, AS_SPANS, ASKED, CHAT, GEN_AI, LOAN, START, gen_ai, otlp, otlp_span, span_tree

BOTH_CALLS = [("get_loan", LOAN, False), ("update_loan", LOAN, True)]


def from_tree(spans, write=story.openai_agents):
    (trace,) = convert(list(map(write, spans)))
    return trace


def findings(trace):
    return [finding.kind for finding in assess(trace, Settings()).findings]


@pytest.mark.parametrize("absent", ["tool spans", "model spans", "replies", "results in history"])
def test_a_call_counts_once_whichever_of_its_three_records_is_absent(absent):
    spans = [span for span in span_tree() if f"{span['kind'].replace('llm', 'model')} spans" != absent]
    for span in (span for span in spans if span["kind"] == "llm"):
        span["output"] = None if absent == "replies" and span["output"] != CHAT[-1] else span["output"]
        span["input"] = CHAT[:2] if absent == "results in history" else span["input"]
    trace = from_tree(spans, story.langfuse if absent != "model spans" and absent != "replies" else story.openai_agents)
    assert (calls_of(trace), trace.messages[-1].content) == (BOTH_CALLS, ANSWER)


def test_a_call_whose_id_changes_in_later_history_counts_once():
    spans = json.loads(json.dumps(span_tree()))
    for span in (span for span in spans if span["kind"] == "llm"):
        span["input"] = json.loads(json.dumps(span["input"]).replace('"c1"', '"fc_1"').replace('"c2"', '"fc_2"'))
    assert calls_of(from_tree(spans)) == BOTH_CALLS


def test_the_same_call_made_twice_counts_twice():
    again = [*CHAT[:4], *CHAT[2:4], CHAT[-1]]
    spans = [span for span in span_tree(again) if span["kind"] != "tool"]
    assert calls_of(from_tree(spans)) == [BOTH_CALLS[0]] * 2


@pytest.mark.parametrize("nested", [True, False])
def test_two_instrumentations_of_one_model_call_count_once(nested):
    spans = span_tree()
    echoes = [
        s | {"id": f"e{s['id']}", "parent": s["id"] if nested else "a0", "start": s["start"] + 0.1}
        for s in spans
        if s["kind"] == "llm"
    ]
    assert outline(from_tree(spans + echoes)) == outline(from_tree(spans))


def test_one_exception_through_nested_spans_is_one_error():
    root, *rest = span_tree()[:5]
    wrapper = {
        "id": "w",
        "parent": "a0",
        "kind": "agent",
        "name": "step",
        "input": None,
        "output": None,
        "start": START + 3.9,
        "end": START + 5,
    }
    failing = [
        span | {"error": "KeyError: 'limit'", "output": None} for span in (root, wrapper, rest[-1] | {"parent": "w"})
    ]
    trace = from_tree([*rest[:-1], *failing])
    assert (sum(message.is_error for message in trace.messages), findings(trace).count("exception")) == (1, 1)


@pytest.mark.parametrize("hung_from", ["a2", "a0"])
def test_model_calls_inside_a_tools_span_are_a_sub_agents(hung_from):
    finder = {
        "id": "f",
        "parent": hung_from,
        "kind": "agent",
        "name": "finder",
        "input": None,
        "output": None,
        "start": START + 2.05,
        "end": START + 2.3,
    }
    inner = {"id": "i", "parent": "f", "kind": "llm", "name": "model", "start": START + 2.1, "end": START + 2.2}
    inner |= {
        "input": [{"role": "user", "content": "Find L-204."}],
        "output": {"role": "assistant", "content": "Found."},
    }
    trace = from_tree([*span_tree(), finder, inner])
    assert [(step, m.subagent) for step, m in enumerate(trace.messages) if m.subagent] == [(3, "finder"), (4, "finder")]
    assert calls_of(trace) == BOTH_CALLS


def test_the_persons_question_is_told_from_the_template_round_it():
    root, model = (
        span_tree()[0],
        span_tree()[-1] | {"input": [{"role": "user", "content": f"Context: …\nQuestion: {ASKED}"}]},
    )
    assert [(m.content == ASKED, m.mark) for m in from_tree([root, model]).messages[:2]] == [
        (True, None),
        (False, "injected"),
    ]


def test_a_trace_in_several_files_and_id_encodings_is_joined(save):
    spans = [otlp_span(span, gen_ai(span)) for span in span_tree(GEN_AI)]
    in_base64 = [
        s | {key: base64.b64encode(bytes.fromhex(s[key])).decode() for key in ("traceId", "spanId", "parentSpanId")}
        for s in spans[3:]
    ]
    save(otlp(spans[:3]), name="spans/1.json")
    save(otlp(in_base64), name="spans/2.json")
    (trace,), problems = read_all("spans")
    assert (calls_of(trace), trace.source.file, problems) == (BOTH_CALLS, "spans/1.json", [])
    assert (trace.usage, trace.session, trace.started_at) == ({"input_tokens": 30}, "s", "2025-10-09T08:53:20.000Z")


def test_model_calls_that_are_each_a_trace_join_by_their_history():
    calls = [span | {"parent": None} for span in span_tree(GEN_AI) if span["kind"] == "llm"]
    (trace,) = convert(otlp([otlp_span(span, gen_ai(span), trace=span["id"] * 16) for span in calls]))
    assert (calls_of(trace), trace.id, trace.open) == (BOTH_CALLS, "a1" * 16, False)


def test_messages_in_events_and_in_log_records():
    model = otlp_span(span_tree()[1], {"gen_ai.operation.name": "chat"})
    asked = {"name": "gen_ai.user.message", "attributes": [{"key": "content", "value": {"stringValue": ASKED}}]}
    reply = {"eventName": "gen_ai.choice", "body": {"stringValue": json.dumps({"message": {"content": ANSWER}})}}
    logs = {
        "resourceLogs": [{"scopeLogs": [{"logRecords": [reply | {key: model[key] for key in ("traceId", "spanId")}]}]}]
    }
    (trace,) = convert([logs, otlp([model | {"events": [asked]}])])
    assert outline(trace) == [("user", ASKED), ("assistant", ANSWER)]


def test_numbered_attributes_sort_as_numbers():
    turns = [{"role": ("user", "assistant")[number % 2], "content": f"Turn {number}"} for number in range(13)]
    span = span_tree()[1] | {"input": turns, "output": CHAT[-1]}
    (trace,) = convert(otlp([otlp_span(span, dict(sorted(story.indexed(span).items())))]))
    assert [message.content for message in trace.messages[:-1]] == [turn["content"] for turn in turns]


@pytest.mark.parametrize(
    ("change", "gap"), [({"droppedAttributesCount": 9}, "dropped attributes"), ({}, "without their messages")]
)
def test_what_an_emitter_left_out_is_a_gap_and_no_failure(change, gap):
    root, model = span_tree()[:2]
    attributes = story.indexed(model) if change else {"gen_ai.operation.name": "chat"}
    (trace,) = convert(otlp([otlp_span(root, {}), otlp_span(model, attributes) | change]))
    found = assess(trace, Settings())
    assert (any(gap in each.what for each in found.not_assessed), found.diagnosis) == (True, None)


def test_traces_with_no_agent_in_them_are_counted(save):
    noise = otlp([otlp_span(span_tree()[0], {"http.method": "GET"}, trace="cd" * 16)])
    traces, problems = read_all(save(*AS_SPANS["gen_ai"], noise))
    assert (len(traces), problems) == (1, ["runs.jsonl: traces with no model or tool call were passed over, 1 in all"])


def test_a_scorers_spans_give_scores_and_no_messages():
    judge = {
        "id": "j",
        "span_id": "j",
        "root_span_id": "t",
        "span_parents": ["a0"],
        "span_attributes": {"type": "score"},
        "scores": {"kind": 0.5},
    }
    asking = judge | {
        "id": "k",
        "span_id": "k",
        "span_parents": ["j"],
        "span_attributes": {"type": "llm"},
        "input": "Grade it.",
        "output": "B",
    }
    (trace,) = convert([*AS_SPANS["braintrust"], judge, asking])
    assert (trace.scores, trace.outcome, trace.messages[-1].content, len(trace.messages)) == (
        {"kind": 0.5},
        None,
        ANSWER,
        7,
    )


def test_spans_that_are_each_others_parents_do_not_hang():
    spans = span_tree()
    assert calls_of(from_tree([spans[0] | {"parent": "a1"}, *spans[1:]])) == BOTH_CALLS
