import json

from tests.formats.one_trace import read_one
from tests.formats.samples import calls_of, causes_of, outline, read_all

PARENT, OLD_TURN, CHILD, NEW_TURN = (f"01900000-000{number}-7000-8000-000000000000" for number in range(4))


def line(kind, **payload):
    return {"timestamp": "2026-01-05T10:00:00Z", "type": kind, "payload": payload}


def event(kind, **payload):
    return line("event_msg", type=kind, **payload)


def item(kind, **payload):
    return line("response_item", type=kind, **payload)


def said(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])


def used(name, output, **arguments):
    call = item("function_call", name=name, call_id=name, arguments=json.dumps(arguments))
    return call, item("function_call_output", call_id=name, output=output)


def test_a_rollout_is_read_from_its_items(save):
    counts = {"input_tokens": 9, "output_tokens": 2, "total_tokens": 11}
    tokens = event("token_count", info={"total_token_usage": counts, "last_token_usage": counts})
    lines = [
        line("session_meta", id="s", base_instructions={"text": "Be good."}),
        event("task_started"),
        said("user", "<environment_context>sh</environment_context>"),
        line("turn_context", model="gpt", effort="low"),
        said("user", "Fix it."),
        event("user_message", message="Fix it."),
        said("assistant", "Patching."),
        item("custom_tool_call", name="apply_patch", call_id="p", input="*** Begin Patch"),
        tokens,
        tokens,
        event("patch_apply_end", call_id="p", success=False),
        item("custom_tool_call_output", call_id="p", output="no match"),
        line("compacted", message="So far", replacement_history=[said("user", "Fix it.")["payload"]]),
        said("assistant", "It would not apply."),
    ]
    assert read_one(save(*lines)).open
    trace = read_one(save(*lines, event("task_complete")))
    assert [m.mark for m in trace.messages] == [None, "injected", None, None, None, "summary", None]
    assert calls_of(trace) == [("apply_patch", {"input": "*** Begin Patch"}, True)]
    assert (trace.model, trace.open, trace.usage) == ("gpt", False, {"input_tokens": 9, "output_tokens": 2})


def test_a_forked_subagent_joins_without_the_history_it_copied(save):
    history = [line("session_meta", id=PARENT), event("task_started", turn_id=OLD_TURN), said("user", "Delegate.")]
    save(*history, *used("spawn_agent", json.dumps({"agent_id": CHILD}), message="Count."), name="r/b.jsonl")
    source = {"subagent": {"thread_spawn": {"parent_thread_id": PARENT, "agent_nickname": "Ada"}}}
    own = [
        event("task_started", turn_id=NEW_TURN),
        said("user", "Count."),
        said("assistant", "3"),
        said("user", "More."),
    ]
    save(line("session_meta", id=CHILD, forked_from_id=PARENT, source=source), *history, *own, name="r/a.jsonl")
    assert [m.subagent for m in read_one("r").messages] == [None, None, "Ada", "Ada", "Ada", None]


def test_a_rollback_undoes_turns_and_an_error_ends_the_run(save):
    turns = [said("user", "One."), said("assistant", "1"), said("user", "Two."), said("assistant", "2")]
    ending = [event("thread_rolled_back", num_turns=1), said("user", "Three."), event("error", message="Quota used")]
    trace = read_one(save(line("session_meta", id="s"), *turns, *ending))
    assert ([m.content for m in trace.messages], trace.error) == (["One.", "1", "Three."], "Quota used")


def test_both_old_layouts(save):
    header = {"id": "s", "timestamp": "2025-06-01T10:00:00Z", "instructions": None}
    items = [each["payload"] for each in (said("user", "List."), *used("shell", "a", command=["ls"]))]
    for records in ([header, {"record_type": "state"}, *items], [{"session": header, "items": items}]):
        assert outline(read_one(save(*records))) == [("user", "List."), ("assistant", None, "shell"), ("tool", "a")]


def test_exec_events(save):
    command = {"id": "i1", "type": "command_execution", "command": "bash -lc ls"}
    trace = read_one(
        save(
            {"type": "thread.started", "thread_id": "t"},
            {"type": "turn.started"},
            {"type": "item.started", "item": command},
            {"type": "item.completed", "item": command | {"aggregated_output": "a", "exit_code": 0}},
            {"type": "item.completed", "item": {"id": "i2", "type": "agent_message", "text": "One file."}},
            {"type": "turn.completed", "usage": {"input_tokens": 4}},
        )
    )
    assert [m.content for m in trace.messages] == [None, "Exit code: 0\na", "One file."]
    assert (trace.id, trace.open, trace.usage) == ("t", False, {"input_tokens": 4})


def test_the_public_rollouts_are_joined_and_ordinary(shared):
    traces, problems = read_all(shared / "formats" / "codex")
    assert (len(traces), problems) == (2, [])
    assert not any(map(causes_of, traces))
