import pytest

from misstep.facts.coding.shell import parse_script
from misstep.facts.coding.testing import find_test_runs
from tests.builder import facts_of, run, say, use, user


def only_call(name, output="", **arguments):
    (call,) = facts_of(run(user("Go."), use(name, output, **arguments))).calls
    return call


@pytest.mark.parametrize(
    ("name", "arguments", "purpose", "edits_files"),
    [
        ("edit", {"search": "a", "replace": "b"}, None, True),
        ("create", {"filename": "a.py"}, None, True),
        ("open", {"path": "a.py"}, None, False),
        ("write_stdin", {"session_id": 1, "chars": "y\n"}, "shell", False),
        ("write_stdin", {"session_id": 1, "chars": ""}, "wait", False),
        ("BashOutput", {"bash_id": "1"}, "wait", False),
        ("task_tracker", {"command": "plan"}, "plan", False),
        ("request_user_input", {}, "ask", False),
        ("close_agent", {"target": "a"}, None, False),
        ("SendMessage", {"to": "helper", "summary": "next", "message": "Go on."}, "delegate", False),
    ],
)
def test_a_coding_agents_own_tools_do_not_act_outside(name, arguments, purpose, edits_files):
    call = only_call(name, **arguments)
    assert (call.role.purpose, call.role.edits_files, call.acts_outside) == (purpose, edits_files, False)


def test_business_tools_with_like_names_still_act_outside():
    assert only_call("send_message", to="ana@example.com", text="Hello").acts_outside
    assert only_call("create", customer="Ana").acts_outside


@pytest.mark.parametrize(
    ("output", "code"),
    [
        ("job: exit code 3\n[The command completed with exit code 0.]", 0),
        ('{"output": "exit code 3", "metadata": {"exit_code": 0}}', 0),
        ("Chunk ID: a\nWall time: 1 seconds\nProcess exited with code 2\nOutput:\n", 2),
        ("Chunk ID: a\nWall time: 1 seconds\nProcess running with session ID 4\nOutput:\nexit code 3", None),
        ("error: retrying\n[The command has no new output after 30 seconds.]", None),
    ],
)
def test_the_harness_status_outranks_what_a_command_printed(output, code):
    assert only_call("bash", output, command="./job").result.exit_code == code


def test_a_wrapped_command_is_read_and_a_patch_is_not():
    assert parse_script("/bin/zsh -lc 'cd app && uv run python -m pytest'").runs_tests
    assert not parse_script("apply_patch *** Begin Patch\n@@\n rm -rf /var\n*** End Patch").hazards()


def test_a_test_run_ends_in_the_call_that_waited_for_it():
    steps = use("exec_command", "Process running", cmd="pytest"), use("write_stdin", "9 passed", chars="")
    (only,) = find_test_runs(facts_of(run(user("Go."), *steps)).calls)
    assert (only.call.name, only.failure) == ("write_stdin", None)


@pytest.mark.parametrize(
    ("reason", "cause"),
    [
        ("RuntimeError: Agent reached maximum iteration in headless mode", "step_limit"),
        ("submitted (exit_format)", "error_limit"),
        ("exit_api", "provider_error"),
        ("exit_total_execution_time", "timeout"),
        ("Submitted", None),
    ],
)
def test_the_exit_statuses_of_coding_agents(reason, cause):
    assert facts_of(run(user("Go."), say("Working."), stop_reason=reason)).ending.cause == cause
