import json
import shutil

import pytest

from misstep.core.settings import Settings
from misstep.facts.view import Facts
from tests.formats.evaluations import write
from tests.formats.samples import calls_of, causes_of, outline, read_all, reads_back_unchanged

ASK = {"source": "user", "message": "Count the logs."}
DONE = {"source": "agent", "message": [{"type": "text", "text": "There are 4."}]}


def trajectory(*steps, name="counter", **fields):
    return {"schema_version": "ATIF-v1.7", "session_id": "s", "agent": {"name": name}, "steps": steps} | fields


def acts(message, *calls, **result):
    made = [{"tool_call_id": name, "function_name": name, "arguments": {}} for name in calls]
    return {"source": "agent", "message": message, "tool_calls": made, "observation": {"results": [result]}}


def only(path):
    (trace,), problems = read_all(path)
    assert problems == []
    assert reads_back_unchanged([trace])
    return trace


@pytest.mark.parametrize(
    "reply",
    [
        "Here:\n" + json.dumps({"analysis": "Look.", "commands": [{"keystrokes": "cd x\n"}, {"keystrokes": "ls\n"}]}),
        '<analysis>Look.</analysis><commands><keystrokes duration="1">cd x\n</keystrokes>'
        "<keystrokes>ls\n</keystrokes></commands>",
    ],
)
def test_commands_in_the_message_are_a_call(home, reply):
    trace = only(write(home / "t.json", trajectory(ASK, acts(reply, content="a.log"))))
    assert outline(trace)[1:] == [("assistant", "Look.", "bash_command"), ("tool", "a.log")]
    assert calls_of(trace) == [("bash_command", {"keystrokes": "cd x\nls\n"}, False)]


def test_a_fenced_command_keeps_its_output(home):
    step = acts("```bash\nls\n```", content="<returncode>0</returncode>\n<output>a.log</output>")
    (call,) = Facts(only(write(home / "t.json", trajectory(ASK, step, DONE))), Settings()).calls
    assert "a.log" in call.result.text


def test_an_error_flag_in_extra(home):
    step = acts("", "count", source_call_id="count", content="no", extra={"tool_result_is_error": True})
    assert calls_of(only(write(home / "t.json", trajectory(ASK, step)))) == [("count", {}, True)]


def test_continuations_and_sub_agents_are_one_run(home):
    refs = [{"trajectory_path": "helper.json"}, {"trajectory_id": "inner"}]
    inner = trajectory(DONE, name="inner", trajectory_id="inner")
    step = acts("", "task", content="4", subagent_trajectory_ref=refs)
    start = trajectory(ASK, step, continued_trajectory_ref="cont.json", subagent_trajectories=[inner])
    copied = [each | {"is_copied_context": True} for each in (ASK, {"source": "user", "message": "So far: 4."})]
    write(home / "run/main.json", start)
    write(home / "run/helper.json", trajectory(DONE, name="helper"))
    write(home / "run/cont.json", trajectory(*copied, DONE))
    trace = only("run")
    assert [m.subagent or m.mark or m.role for m in trace.messages] == (
        "user assistant helper inner tool summary assistant".split()
    )
    assert (trace.gaps, trace.open) == ([], False)


def test_a_file_outside_the_input_is_not_opened(home):
    write(home / "other.json", trajectory(DONE))
    trace = only(write(home / "t.json", trajectory(ASK, continued_trajectory_ref="other.json")))
    assert (len(trace.messages), len(trace.gaps), trace.open) == (1, 1, True)


def test_files_that_continue_each_other_are_read_once(home):
    write(home / "run/a.json", trajectory(ASK, continued_trajectory_ref="b.json"))
    write(home / "run/b.json", trajectory(DONE, continued_trajectory_ref="a.json"))
    assert len(only("run").messages) == 2


@pytest.mark.parametrize(
    ("rewards", "outcome"), [({"reward": 1}, "pass"), ({"reward": 0.0}, "fail"), ({"reward": 0.5}, None)]
)
def test_a_trial_gives_the_task_and_the_reward(home, rewards, outcome):
    result = {"trial_name": "logs__a1", "task_name": "logs", "verifier_result": {"rewards": rewards}}
    raised = {"exception_type": "AgentTimeoutError", "exception_message": "900 s"}
    write(home / "job/logs__a1/agent/trajectory.json", trajectory(ASK, DONE))
    write(home / "job/logs__a1/result.json", result | {"exception_info": raised})
    for name in ("config.json", "logs__a1/config.json", "logs__a1/verifier/ctrf.json"):
        write(home / "job" / name, {"setting": 1})
    trace = only("job")
    assert (trace.id, trace.task, trace.scores, trace.outcome) == ("logs__a1", "logs", rewards, outcome)
    assert trace.error == "AgentTimeoutError: 900 s"


@pytest.mark.parametrize(("name", "text"), [("reward.txt", "1\n"), ("reward.json", '{"reward": 1}')])
def test_the_verifiers_own_file_is_enough(home, name, text):
    write(home / "trial/agent/trajectory.json", trajectory(ASK, DONE))
    write(home / "trial/verifier" / name, text)
    assert only("trial").outcome == only(shutil.make_archive("saved", "zip", "trial")).outcome == "pass"


def test_the_agents_raw_log_is_not_a_second_run(home):
    write(home / "trial/agent/trajectory.json", trajectory(ASK, DONE))
    write(home / "trial/agent/sessions/raw.jsonl", json.dumps({"messages": [{"role": "user", "content": "Count."}]}))
    write(home / "trial/result.json", {"trial_name": "logs__a1"})
    assert only("trial").id == "logs__a1"


def test_each_step_of_a_trial_is_a_run_with_its_own_reward(home):
    steps = [{"step_name": name, "verifier_result": {"rewards": {"reward": n}}} for n, name in enumerate("ab")]
    write(home / "trial/result.json", {"trial_name": "t", "task_name": "logs", "step_results": steps})
    for name in "ab":
        write(home / f"trial/steps/{name}/agent/trajectory.json", trajectory(ASK, DONE))
    traces, problems = read_all("trial")
    assert ([(trace.id, trace.outcome) for trace in traces], problems) == ([("t/a", "fail"), ("t/b", "pass")], [])


def test_a_broken_trajectory_costs_only_itself(save):
    traces, problems = read_all(save(trajectory(ASK), trajectory(3), trajectory(ASK, DONE)))
    assert (len(traces), len(problems)) == (2, 1)


def test_the_public_trajectories(shared):
    traces, problems = read_all(shared / "formats" / "atif")
    assert ([len(calls_of(trace)) for trace in traces], problems) == ([2, 7], [])
    assert reads_back_unchanged(traces)


def test_a_result_that_only_refers_to_its_sub_agent_is_not_empty(home):
    step = acts("", "task", source_call_id="task", subagent_trajectory_ref=[{"trajectory_id": "inner"}])
    whole = trajectory(ASK, step, DONE, subagent_trajectories=[trajectory(DONE, trajectory_id="inner")])
    assert causes_of(only(write(home / "t.json", whole))) == []
