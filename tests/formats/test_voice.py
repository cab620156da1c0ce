import pytest

from misstep.core.settings import Settings
from misstep.facts.view import Facts
from tests.formats.converted import converted, findings, steps
from tests.formats.samples import calls_of, causes_of, outline, read_all, reads_back_unchanged

ARGUMENTS = '{"day": "Friday"}'
CALL = {"id": "c1", "type": "function", "function": {"name": "book", "arguments": ARGUMENTS}}
LINK = "https://example.com/call.wav"


def vapi(reason="customer-ended-call"):
    def said(role, text, start, end):
        return {"role": role, "message": text, "secondsFromStart": start, "duration": (end - start) * 1000}

    turns = [
        said("user", "Book me in", 1, 2),
        said("user", "for Friday.", 2.5, 3),
        {"role": "tool_calls", "message": "", "toolCalls": [CALL], "secondsFromStart": 4},
        {"role": "tool_call_result", "toolCallId": "c1", "result": "Error: full", "secondsFromStart": 5},
        said("bot", "Friday is full.", 6, 7),
    ]
    report = {
        "type": "end-of-call-report",
        "endedReason": reason,
        "call": {"id": "v1", "orgId": "o", "type": "webCall", "status": "queued"},
        "assistant": {"name": "desk", "model": {"model": "m", "temperature": 0.2}},
        "analysis": {"successEvaluation": "false"},
        "messages": turns,
        "artifact": {"messages": turns, "recordingUrl": LINK, "transcript": "User: Book me in"},
    }
    return {"message": report}


def retell(reason="user_hangup"):
    def said(role, text, start, end):
        return {"role": role, "content": text, "words": [{"start": start, "end": start}, {"start": end, "end": end}]}

    turns = [
        said("user", "Book me in", 1, 2),
        said("user", "for Friday.", 2.5, 3),
        {"role": "node_transition"},
        {"role": "tool_call_invocation", "tool_call_id": "c1", "name": "book", "arguments": ARGUMENTS},
        {"role": "tool_call_result", "tool_call_id": "c1", "content": "Error: full", "successful": False},
        said("agent", "Friday is full.", 6, 7),
    ]
    call = {"call_id": "r1", "agent_id": "desk", "call_status": "ended", "disconnection_reason": reason}
    call |= {"transcript_with_tool_calls": turns, "transcript_object": turns[:2], "recording_url": LINK}
    return {"event": "call_analyzed", "call": call | {"call_analysis": {"call_successful": False}}}


def elevenlabs(reason="Client disconnected: 1000"):
    named = {"request_id": "c1", "tool_name": "book"}
    turns = [
        {"role": "user", "message": "Book me in", "time_in_call_secs": 1},
        {"role": "user", "message": "for Friday.", "time_in_call_secs": 2},
        {"role": "agent", "message": None, "tool_calls": [named | {"params_as_json": ARGUMENTS}]},
        {"role": "agent", "message": None, "tool_results": [named | {"result_value": "Error: full", "is_error": True}]},
        {"role": "agent", "message": "Friday is full.", "time_in_call_secs": 6, "interrupted": True},
    ]
    call = {"conversation_id": "e1", "status": "done", "transcript": turns, "analysis": {"call_successful": "failure"}}
    return {"type": "post_call_transcription", "data": call | {"metadata": {"termination_reason": reason}}}


def livekit():
    def said(role, text, start, end, **more):
        metrics = {"started_speaking_at": 1.8e9 + start, "stopped_speaking_at": 1.8e9 + end}
        return {"type": "message", "role": role, "content": [text], "metrics": metrics} | more

    items = [
        {"type": "agent_handoff", "new_agent_id": "desk"},
        said("user", "Book me in", 1, 2),
        said("user", "for Friday.", 2.5, 3),
        {"type": "function_call", "callId": "c1", "name": "book", "args": ARGUMENTS},
        {"type": "function_call_output", "call_id": "c1", "output": "Error: full", "is_error": True},
        said("assistant", "Friday is full.", 6, 7, interrupted=True),
    ]
    events = [{"type": "close", "reason": "participant_disconnected", "error": None}]
    return {"job_id": "l1", "audio_recording_started_at": 1.8e9, "events": events, "chat_history": {"items": items}}


def coval(**more):
    entry = f'{{"arguments": {ARGUMENTS}, "result": "Error: full"}}'
    turns = [
        {"role": "persona", "message": "Book me in", "start_offset": 1000, "end_offset": 2000},
        {"role": "persona", "content": "for Friday.", "start_timestamp": "2.5", "end_timestamp": "3"},
        {"role": "tool", "name": "book", "is_tool_call": True, "tool_call_owner": "agent", "content": entry},
        {"role": "agent", "content": "Friday is full.", "firstWordStart": 6, "lastWordEnd": 7, "is_interrupted": True},
    ]
    simulation = {"simulation_id": "s1", "transcript": turns, "metrics": [{"metric_id": "latency", "value": 1.5}]}
    return {"schema_version": 1, "run": {"agent_id": "desk"}, "simulations": [simulation | more]}


def read_one(*records):
    (trace,), problems = read_all(list(records))
    assert not problems
    return trace


@pytest.mark.parametrize("platform", [vapi, retell, elevenlabs, livekit, coval])
def test_one_call_reads_the_same_from_each_platform(platform):
    trace = read_one(platform())
    assert trace.source.format == platform.__name__
    assert outline(trace) == [
        ("user", "Book me in for Friday."),
        ("assistant", None, "book"),
        ("tool", "Error: full"),
        ("assistant", "Friday is full."),
    ]
    asked, answered = trace.messages[0].metadata, trace.messages[-1].metadata
    assert (asked["start"], answered["start"]) == (1, 6)
    assert platform is elevenlabs or (asked["end"], answered["end"]) == (3, 7)
    assert answered.get("interrupted", False) == (platform in (elevenlabs, livekit, coval))
    assert trace.outcome == (None if platform in (livekit, coval) else "fail")
    assert not trace.open
    assert Facts(trace, Settings()).ending.cause is None
    assert reads_back_unchanged([trace])


@pytest.mark.parametrize(
    ("platform", "reason", "cause"),
    [
        (vapi, "silence-timed-out", None),
        (vapi, "exceeded-max-duration", "timeout"),
        (vapi, "pipeline-error-openai-llm-failed", "provider_error"),
        (vapi, "assistant-request-returned-error", "exception"),
        (retell, "inactivity", None),
        (retell, "error_user_not_joined", None),
        (retell, "max_duration_reached", "timeout"),
        (retell, "error_llm_websocket_runtime", "exception"),
        (elevenlabs, "Timed out after 30 seconds of silence", None),
    ],
)
def test_only_a_fault_reads_as_one(platform, reason, cause):
    trace = read_one(platform(reason))
    assert Facts(trace, Settings()).ending.cause == cause
    assert reason in (trace.stop_reason, trace.metadata.get("platform_reason"))


def test_a_call_reported_by_several_webhooks_is_one_trace():
    started = {"event": "call_started", "call": {"call_id": "r1", "agent_id": "desk", "call_status": "ongoing"}}
    trace = read_one(started, retell(), started)
    assert (len(trace.messages), trace.metadata["recording_url"]) == (4, LINK)


def test_vapi_keeps_the_assistant_and_the_recording():
    trace = read_one(vapi())
    assert (trace.id, trace.agent, trace.model, trace.sampler) == ("v1", "desk", "m", {"temperature": 0.2})
    assert trace.metadata["recording_url"] == LINK


def test_a_turn_after_a_pause_is_not_joined():
    turns = [{"role": "agent", "content": "Hello?", "start_time": at, "end_time": at + 1} for at in (0, 9)]
    assert len(read_one(coval(transcript=turns)).messages) == 2


def test_coval_keeps_scores_and_does_not_blame_the_agent_for_the_simulator():
    keypad = {"role": "tool", "name": "dtmf_tool", "is_tool_call": True, "tool_call_owner": "persona", "content": "1"}
    trace = read_one(coval(transcript=[keypad], status="FAILED", error_message="no line"))
    assert (trace.agent, trace.scores, trace.invalid, calls_of(trace)) == ("desk", {"latency": 1.5}, "no line", [])


def test_a_listing_without_transcripts_is_reported_once():
    listing = {"simulated_conversations": [{"simulation_id": name, "create_time": "2026-01-01"} for name in "ab"]}
    traces, (problem,) = read_all([listing, vapi()])
    assert len(traces) == 1
    assert "no transcript were passed over, 2 in all" in problem


def test_an_unknown_kind_of_turn_is_counted():
    event = retell()
    event["call"]["transcript_with_tool_calls"].append({"role": "hologram"})
    assert "hologram (1)" in read_all([event])[1][0]


def test_the_public_samples_agree(shared):
    traces, problems = read_all(shared / "formats" / "voice")
    assert (len(traces), problems) == (4, [])
    assert all(calls_of(trace) == calls_of(traces[0]) and causes_of(trace) == causes_of(traces[0]) for trace in traces)
    assert [failed for _, _, failed in calls_of(traces[0])] == [False, False, True, False]
    assert len(read_all(shared / "formats" / "coval")[0]) == 2
    assert reads_back_unchanged(traces)


@pytest.mark.parametrize(
    ("call", "empty"),
    [
        (
            {"id": "c", "type": "webCall", "endedReason": "pipeline-error-openai-llm-failed"},
            {"artifact": {"messages": []}},
        ),
        (
            {"call_id": "c", "agent_id": "a", "call_status": "error", "disconnection_reason": "error_asr"},
            {"transcript": ""},
        ),
        ({"conversation_id": "c", "status": "failed", "metadata": {"start_time_unix_secs": 1.8e9}}, {"transcript": []}),
    ],
)
def test_a_call_that_failed_before_a_word_is_a_run_unless_it_is_from_a_listing(misstep, rows, save, call, empty):
    assert "no transcript" in misstep("convert", save(call), code=2).stderr
    (trace,) = converted(misstep, file := save(call | empty))
    assert (bool(trace.get("error") or trace["stop_reason"]), findings(misstep, rows, file)) == (
        True,
        ["empty_conversation"],
    )


def test_a_retell_chats_change_of_state_is_no_turn(misstep, save):
    turns = [{"role": "user", "content": "Hi."}, {"role": "state_transition"}, {"role": "agent", "content": "Hello."}]
    chat = {"chat_id": "c", "chat_status": "ended", "agent_id": "a", "message_with_tool_calls": turns}
    assert steps(*converted(misstep, save(chat))) == [("user", "Hi."), ("assistant", "Hello.")]
