from itertools import pairwise

from tests.formats.one_trace import read_one
from tests.formats.samples import causes_of, outline, read_all


def prompt(content, **extra):
    return {"type": "user", "message": {"role": "user", "content": content}, **extra}


def reply(block, response="m1", stop=None, tokens=1, **extra):
    block = {"type": "text", "text": block} if isinstance(block, str) else block
    usage = {"input_tokens": 10, "output_tokens": tokens}
    body = {"id": response, "model": "claude", "content": [block], "stop_reason": stop, "usage": usage}
    return {"type": "assistant", "message": body, **extra}


def use(name, call_id, **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def result(call_id, text, **extra):
    return prompt([{"type": "tool_result", "tool_use_id": call_id, "content": text}], **extra)


def chain(*records, prefix="u", **shared):
    ids = pairwise([None, *(f"{prefix}{number}" for number in range(len(records)))])
    return [
        {"sessionId": "s", "parentUuid": parent, "uuid": own, **shared, **record}
        for (parent, own), record in zip(ids, records, strict=True)
    ]


def test_a_split_response_is_one_step_and_a_repeated_record_counts_once(save):
    records = chain(
        prompt("List both."),
        reply("Looking."),
        reply(use("Bash", "a", command="ls a")),
        result("a", "x"),
        reply(use("Bash", "b", command="ls b"), tokens=7),
        result("b", "y", parentUuid="u2"),
        reply("Done.", "m2", "end_turn"),
    )
    trace = read_one(save({"type": "queue-operation"}, *records, *records[:3]))
    assert outline(trace)[1:4] == [("assistant", "Looking.", "Bash", "Bash"), ("tool", "x"), ("tool", "y")]
    assert (trace.id, trace.model, trace.open) == ("s", "claude", False)
    assert trace.usage == {"input_tokens": 20, "output_tokens": 8}


def test_a_rewound_branch_is_left_out_and_compaction_is_followed(save):
    records = chain(
        prompt("One."),
        reply("1"),
        prompt("Wrong."),
        reply("2", "m2"),
        prompt("Right.", parentUuid="u1"),
        {"type": "system", "subtype": "compact_boundary", "parentUuid": None, "logicalParentUuid": "u4"},
        prompt("So far", isCompactSummary=True),
        reply("3", "m3"),
    )
    trace = read_one(save(*records))
    assert [m.content for m in trace.messages] == ["One.", "1", "Right.", "So far", "3"]
    assert (trace.messages[3].mark, trace.metadata["rewound_messages"]) == ("summary", 2)


def test_only_what_a_person_asked_of_the_model_is_unmarked(save):
    records = chain(
        prompt("<command-name>/model</command-name>"),
        prompt("<local-command-stdout>Set</local-command-stdout>"),
        prompt("<command-message>x</command-message><command-name>/fix</command-name><command-args>12</command-args>"),
        prompt("Fix issue 12 with care.", isMeta=True),
        reply("Fixed."),
        prompt("<ide_opened_file>a.py</ide_opened_file>Thanks.<system-reminder>Be brief.</system-reminder>"),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "And push."}},
        prompt("[Request interrupted by user]"),
    )
    trace = read_one(save(*records))
    assert [m.content for m in trace.messages if not m.mark] == ["/fix 12", "Fixed.", "Thanks.", "And push."]
    assert trace.open


def test_a_response_that_is_still_being_written_is_open(save):
    for last in (reply({"type": "thinking", "thinking": "Hm."}, stop="end_turn"), reply("Let me look.")):
        assert read_one(save(*chain(prompt("Go."), last))).open
    assert not read_one(save(*chain(prompt("Go."), reply("Let me look.", stop="end_turn")))).open


def test_an_api_error_ends_the_run_unless_it_went_on(save):
    failing = [prompt("Go."), reply("API Error: 529 Overloaded", isApiErrorMessage=True)]
    assert read_one(save(*chain(*failing))).error == "API Error: 529 Overloaded"
    assert read_one(save(*chain(*failing, prompt("Again."), reply("Done.", "m2")))).error is None


def delegating(**link):
    task = reply(use("Task", "t", prompt="Count."))
    return chain(prompt("Go."), task, result("t", "Three.", **link), reply("It is three.", "m2", "end_turn"))


def test_a_subagent_file_joins_its_parent_and_alone_is_a_trace(save):
    child = save(
        *chain(prompt("Tally."), reply("3"), prefix="c", isSidechain=True, agentId="a1"), name="p/agent-a1.jsonl"
    )
    save({"agentType": "Explore"}, name="p/agent-a1.meta.json")
    save(*delegating(toolUseResult={"agentId": "a1"}), name="p/s.jsonl")
    assert [m.subagent for m in read_one("p").messages] == [None, None, "Explore a1", "Explore a1", None, None]
    assert [(m.content, m.subagent) for m in read_one(child).messages] == [("Tally.", None), ("3", None)]


def test_an_inline_sidechain_is_found_by_its_prompt(save):
    records = delegating()
    records[2:2] = chain(prompt("Count."), reply("3"), prefix="c", isSidechain=True)
    assert [bool(m.subagent) for m in read_one(save(*records)).messages] == [False, False, True, True, False, False]


def test_a_stream_keeps_its_subagents_and_how_it_ended(save):
    events = [
        {"type": "system", "subtype": "init", "model": "claude"},
        reply(use("Task", "t", prompt="Count.")),
        {"type": "stream_event"},
        reply("3", "m2", parent_tool_use_id="t"),
        result("t", "3"),
        {"type": "result", "subtype": "error_max_turns", "is_error": True, "usage": {"output_tokens": 5}},
    ]
    trace = read_one(save(*({"session_id": "s"} | event for event in events)))
    assert [m.subagent for m in trace.messages] == [None, "t", None]
    assert (trace.stop_reason, trace.open, trace.usage) == ("error_max_turns", False, {"output_tokens": 5})


def test_unknown_and_broken_records_are_reported(save):
    (trace,), problems = read_all(save(*chain(prompt("Go."), prompt(None), {"type": "novel"}, reply("Done."))))
    assert len(trace.messages) == 2
    assert "has no content" in problems[0]
    assert "novel (1)" in problems[1]


def test_the_public_sessions_are_joined_and_ordinary(shared):
    traces, problems = read_all(shared / "formats" / "claude-code")
    assert not problems
    assert max(sum(len(m.tool_calls) for m in trace.messages) for trace in traces) == 117
    assert not any(map(causes_of, traces))


def test_a_session_resumed_in_a_new_file_is_one_run_and_a_fork_is_two(save):
    start = prompt("List them."), reply("There are two.", stop="end_turn")
    save(*chain(*start, sessionId="old"), name="project/a.jsonl")
    save(
        *chain(*start, prompt("Name them."), reply("X, Y.", "m2", "end_turn"), sessionId="new"), name="project/b.jsonl"
    )
    assert [(trace.id, len(trace.messages)) for trace in read_all("project")[0]] == [("new", 4)]
    save(*chain(*start, prompt("Sort them."), sessionId="fork"), name="project/c.jsonl")
    assert [trace.id for trace in read_all("project")[0]] == ["new", "fork"]
