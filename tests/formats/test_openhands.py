from tests.formats.converted import converted, steps
from tests.formats.one_trace import read_one
from tests.formats.samples import calls_of, outline, read_all

V0 = [
    {"id": 0, "source": "user", "action": "message", "args": {"content": "List."}},
    {"id": 1, "source": "user", "action": "recall", "args": {"query": "List."}},
    {"id": 2, "source": "agent", "action": "run", "args": {"command": "ls", "thought": "Looking."}},
    {"id": 10, "source": "agent", "observation": "run", "cause": 2, "content": "no", "extras": {"exit_code": 2}},
    {"id": 11, "source": "agent", "action": "finish", "args": {"final_thought": "Nothing there."}},
]
V0_STEPS = [
    ("user", "List."),
    ("assistant", "Looking.", "execute_bash"),
    ("tool", "no\n[Command finished with exit code 2]"),
    ("assistant", "Nothing there.", "finish"),
]


def v1(number, kind, source="agent", **fields):
    return {"id": f"e{number}", "timestamp": "2026-01-05T10:00:00", "source": source, "kind": kind, **fields}


def action(number):
    call = {"tool_name": "terminal", "tool_call_id": f"c{number}", "action": {"command": "ls", "kind": "Terminal"}}
    return v1(number, "ActionEvent", llm_response_id="r", **call)


def test_v0_as_a_list_and_as_one_file_for_each_event(save):
    for event in V0:
        save(event, name=f"s/events/{event['id']}.json")
    save(V0[:3], name="s/event_cache/0-25.json")
    assert outline(read_one(save(V0))) == outline(read_one("s")) == V0_STEPS
    assert not read_one(save(V0)).open
    assert read_one(save(V0[:4])).open


def test_evaluation_output(save):
    about = {"agent_class": "CodeActAgent", "llm_config": {"model": "m", "temperature": 0, "api_key": "k"}}
    output = {"instance_id": "i1", "metadata": about, "test_result": {}, "report": {"resolved": False}}
    paired = output | {"history": [V0[:2], V0[2:4]], "error": "Agent reached maximum iteration"}
    (whole, cut, empty), problems = read_all(save(output | {"history": V0}, paired, paired | {"history": None}))
    assert (whole.task, whole.model, whole.outcome, whole.sampler) == ("i1", "m", "fail", {"temperature": 0})
    assert (outline(cut), cut.open, empty.error, problems) == (V0_STEPS[:3], False, paired["error"], [])


def test_v1_as_one_file_for_each_event(save):
    events = [
        v1(0, "MessageEvent", "user", llm_message={"content": [{"type": "text", "text": "List."}]}),
        action(1),
        action(2),
        v1(3, "ObservationEvent", action_id="e1", observation={"content": [], "exit_code": 0}),
        v1(4, "UserRejectObservation", tool_call_id="c2", rejection_reason="no"),
        v1(5, "Condensation", summary="So far"),
        v1(6, "ConversationErrorEvent", code="MaxIterationsReached", detail="6"),
    ]
    for number, event in enumerate(events):
        save(event, name=f"c/events/event-{number:05}-{9 - number}f.json")
    save({"id": "talk", "agent": {"llm": {"model": "m"}}}, name="c/base_state.json")
    trace = read_one("c")
    assert calls_of(trace) == [("terminal", {"command": "ls"}, False), ("terminal", {"command": "ls"}, True)]
    assert (len(trace.messages), trace.messages[-1].mark) == (5, "summary")
    assert (trace.id, trace.model, trace.error) == ("talk", "m", "MaxIterationsReached: 6")


def test_an_unknown_event_is_reported(save):
    _, (problem,) = read_all(save(action(1), v1(2, "NovelEvent")))
    assert "NovelEvent (1)" in problem


def conversation():
    events = [
        v1(0, "MessageEvent", "user", llm_message={"content": [{"type": "text", "text": "List."}]}),
        action(1),
        v1(2, "SecurityAnalysisEvent", "environment", risks={"e1": "LOW"}),
        v1(3, "ObservationEvent", "environment", tool_call_id="c1", observation={"output": "a.txt"}),
        v1(4, "MessageEvent", llm_message={"content": [{"type": "text", "text": "One file."}]}),
    ]
    return [event | {"timestamp": f"2026-01-05T10:00:0{number}"} for number, event in enumerate(events)]


V1_STEPS = [("user", "List."), ("assistant", None, "terminal"), ("tool", "a.txt"), ("assistant", "One file.")]


def test_v1_files_named_after_their_ids_are_put_in_order_of_time(misstep, save):
    for name, event in zip(("9f3a", "07c1e", "abcd", "e5512", "3b"), conversation(), strict=True):
        save(event, name=f"c/events/{name}.json")
    assert steps(*converted(misstep, "c")) == V1_STEPS


def test_v1_as_the_server_lists_it_or_with_fewer_fields(misstep, save):
    events = conversation()
    pages = [{"items": events[:2], "next_page_id": "e2"}, {"items": events[2:], "next_page_id": None}]
    bare = [{key: value for key, value in event.items() if key not in ("id", "timestamp")} for event in events]
    for records in (pages, [events[::-1]], [bare[:2] + bare[3:]]):
        assert steps(*converted(misstep, save(*records))) == V1_STEPS


def test_v1_calls_of_an_outside_agent_count_once_each(misstep, save):
    def reported(number, call_id, status, **fields):
        return (
            v1(number, "ACPToolCallEvent", tool_call_id=call_id, title="ls", tool_kind="execute", status=status)
            | fields
        )

    events = [
        reported(1, "a", "pending"),
        reported(2, "a", "completed", raw_input={"command": "ls"}, raw_output="a.txt"),
        reported(3, "b", "failed", content=[{"type": "content", "content": {"type": "text", "text": "denied"}}]),
    ]
    (trace,) = converted(misstep, save(events))
    assert steps(trace) == [
        ("assistant", None, "execute"),
        ("tool", "a.txt"),
        ("assistant", None, "execute"),
        ("error", "denied"),
    ]
    assert trace["messages"][0]["tool_calls"][0]["function"]["arguments"] == '{"command": "ls"}'


def test_v0_steps_between_a_delegation_and_its_answer_are_the_delegates(misstep, save):
    start = {"id": 1, "source": "agent", "action": "delegate", "args": {"agent": "BrowsingAgent"}}
    answer = {"id": 12, "source": "agent", "observation": "delegate", "content": "Nothing.", "extras": {}}
    (trace,) = converted(misstep, save([V0[0], start, *V0[2:], answer]))
    assert [message.get("subagent") for message in trace["messages"]] == [None, None, *["BrowsingAgent"] * 3, None]
    assert (trace["messages"][-1]["tool_call_id"], trace["open"]) == ("1", True)
