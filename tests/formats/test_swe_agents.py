import pytest

from tests.builder import call, result, say, system, user
from tests.formats.one_trace import read_one
from tests.formats.samples import calls_of, causes_of, outline, read_all


def test_swe_agent_text_actions_become_calls_and_the_trajectory_fills_the_end(save):
    steps = [{"action": "ls\n", "thought": "Look.", "observation": "a.py"}, {"action": "submit", "observation": "diff"}]
    history = [system("Rules."), user("A demo.", is_demo=True), user("Fix."), say("```ls```", **steps[0]), user("a.py")]
    run = {"trajectory": steps, "history": history, "info": {"exit_status": "submitted"}}
    trace = read_one(save(run, name="bug-1.traj"))
    assert outline(trace)[1:] == [
        ("user", "Fix."),
        ("assistant", "Look.", "bash"),
        ("tool", "a.py"),
        ("assistant", None, "submit"),
        ("tool", "diff"),
    ]
    assert (trace.task, trace.stop_reason, trace.open) == ("bug-1", "submitted", False)


def test_swe_agent_function_calls(save):
    history = [user("Fix."), call("open", {"path": "a"}), {"role": "tool", "content": "1:", "tool_call_ids": ["c1"]}]
    trace = read_one(save({"trajectory": [{"action": "open a", "observation": "1:"}], "history": history, "info": {}}))
    assert (len(trace.messages), trace.messages[-1].tool_call_id, trace.open) == (3, "c1", True)


def test_mini_keeps_the_exit_out_of_the_conversation(save):
    extra = {"timestamp": 1_770_000_000, "response": {"usage": {"prompt_tokens": 5}}}
    ending = {"role": "exit", "content": "", "extra": {"exit_status": "LimitsExceeded"}}
    messages = [user("Fix."), call("bash", {"command": "ls"}) | {"extra": extra}, result("a"), ending]
    trace = read_one(save({"trajectory_format": "mini-swe-agent-1.1", "info": {}, "messages": messages}))
    assert (len(trace.messages), trace.stop_reason, trace.usage) == (3, "LimitsExceeded", {"input_tokens": 5})


def test_a_bare_mini_list_runs_only_turns_with_one_block(save):
    block = "```mswea_bash_command\nls\n```\n"
    messages = [system(f"Answer as {block}"), user("Fix."), say(block * 2), user("One only."), say(block), user("a")]
    trace = read_one(save(messages))
    assert calls_of(trace) == [("bash", {"command": "ls"}, False)]
    assert (trace.source.format, trace.messages[3].mark, trace.open) == ("mini-swe-agent", "injected", True)


@pytest.mark.parametrize("folder", ["swe-agent", "mini-swe-agent", "openhands"])
def test_the_public_runs_are_ordinary(shared, folder):
    traces, problems = read_all(shared / "formats" / folder)
    assert {trace.source.format for trace in traces} == {folder}
    assert not problems
    assert not any(map(causes_of, traces))
