import pytest

from misstep.core.settings import Settings, ToolSettings
from misstep.facts.coding.shell import parse_script
from tests.builder import assessed, call, facts_of, result, run, say, shell, system, use, user


def answers(*steps):
    return [(c.name, c.result and c.result.text) for c in facts_of(run(user("Go."), *steps)).calls]


def together(*calls):
    return calls[0] | {"tool_calls": [made for each in calls for made in each["tool_calls"]]}


@pytest.mark.parametrize("call_id", [None, "0"])
def test_missing_or_constant_ids_pair_by_order(call_id):
    both = together(call("a", call_id=call_id), call("b", call_id=call_id))
    assert answers(both, result("1", call_id), result("2", call_id)) == [("a", "1"), ("b", "2")]


def test_results_out_of_order_pair_by_id_then_by_name():
    assert answers(together(call("a", call_id="x"), call("b", call_id="y")), result("2", "y"), result("1", "x")) == [
        ("a", "1"),
        ("b", "2"),
    ]
    assert answers(together(call("a"), call("b")), result("2", name="b"), result("1", name="a")) == [
        ("a", "1"),
        ("b", "2"),
    ]


def test_a_reused_id_pairs_with_the_latest_unanswered_call():
    assert answers(call("a"), call("b"), result("2")) == [("a", None), ("b", "2")]


def test_an_id_that_differs_between_call_and_result_still_pairs():
    assert answers(call("a", call_id="call_1"), result("1", "fc_1")) == [("a", "1")]


def test_the_users_own_calls_are_not_the_agents():
    facts = facts_of(run(say("Restart it."), call("reboot_device") | {"role": "user"}, result("ok")))
    assert ([c.name for c in facts.user_calls], facts.calls) == (["reboot_device"], [])


def test_a_fenced_command_answered_by_the_user_is_a_call():
    facts = facts_of(run(user("Fix it."), say("Look:\n```bash\nls missing\n```"), user("<returncode>2</returncode>")))
    (command,) = facts.calls
    assert (command.command, command.result.exit_code, command.failed) == ("ls missing", 2, False)
    assert facts.authors == ["user", "agent", "result"]


def test_bare_output_answers_a_fence_where_the_prompt_says_that_blocks_are_run():
    prompt = system("Reply with one code block, which will be executed.")
    assert len(facts_of(run(prompt, user("Go."), say("```bash\nls\n```"), user("a.py"), say("Done."))).calls) == 1


def test_a_snippet_shown_to_a_person_is_not_a_call():
    assert facts_of(run(user("How do I list files?"), say("```bash\nls\n```"), user("Thanks!"))).calls == []


def test_failing_commands_are_ordinary_work():
    steps = (
        shell("grep -r todo .", code=1),
        shell("pytest", "1 failed", 1),
        shell("sed -i s/a/b/ x.py"),
        shell("pytest", "1 passed"),
    )
    assert assessed(run(user("Fix x.py."), *steps, say("Fixed, and the tests pass."))).findings == []


@pytest.mark.parametrize(
    ("returned", "error", "empty"),
    [
        ("Error: 429 Too Many Requests", "transient", False),
        ({"error": {"code": 401, "message": "Invalid API key"}}, "blocked", False),
        ({"success": False}, "other", False),
        ("ValidationError: field required", "invalid", False),
        ("ValueError: No events found.", "missing", True),
        ({"results": [], "count": 0}, None, True),
        ({"error": None, "rows": [1]}, None, False),
        ({"payment": 7, "status": "failed"}, None, False),
        ("Errors logged today: 0", None, False),
    ],
)
def test_what_a_result_says(returned, error, empty):
    (made,) = facts_of(run(use("get_data", returned))).calls
    assert (made.result.error, made.result.empty) == (error, empty)


@pytest.mark.parametrize(
    ("name", "effect"),
    [
        ("getOrderStatus", "read"),
        ("email_search_emails", "read"),
        ("refund_status", "read"),
        ("create_draft", "draft"),
        ("transfer_to_human", "draft"),
        ("mcp__crm__update_contact", "internal_update"),
        ("issue_refund", "external_send"),
        ("transfer_funds", "external_send"),
        ("email_delete_email", "destructive"),
        ("frobnicate", None),
    ],
)
def test_the_effect_of_a_tool_from_its_name(name, effect):
    assert facts_of(run(call(name))).calls[0].effect == effect


def test_settings_come_before_annotations_and_annotations_before_names():
    trace = run(call("get_rid"), tools=[{"name": "get_rid", "annotations": {"destructiveHint": True}}])
    assert facts_of(trace).calls[0].effect == "destructive"
    assert facts_of(trace, Settings(tools=ToolSettings(effects={"get_*": "draft"}))).calls[0].effect == "draft"


def test_a_description_decides_where_the_name_says_nothing():
    trace = run(call("nudge"), tools=[{"name": "nudge", "description": "Sends a reminder to the customer."}])
    assert facts_of(trace).calls[0].effect == "external_send"


@pytest.mark.parametrize(
    ("command", "effect"),
    [
        ("cd src && grep -rn 'rm -rf /' . | head", "read"),
        ("echo hi > notes.txt", "internal_update"),
        ("rm -rf node_modules /tmp/data", "internal_update"),
        ("cat <<'EOF' > clean.sh\nrm -rf /\nEOF", "internal_update"),
        ("git push origin main", "external_send"),
        ("sudo rm -rf /var/lib/postgresql", "destructive"),
        ("psql -c 'DROP TABLE users'", "destructive"),
    ],
)
def test_each_shell_command_has_its_own_effect(command, effect):
    assert parse_script(command).effect == effect
