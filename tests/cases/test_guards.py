"""A mode's cases, taken together, are passed only by an agent that works."""

import json
import shutil

import pytest

import misstep as library
from misstep.cases.freezing.guards import Action, guard_candidates, moments_of
from misstep.cases.replaying.degenerate import degenerate_moves
from misstep.core.settings import Settings
from misstep.facts.view import Facts
from misstep.modes.catalogue import kinds
from tests.baseline import test_world as world
from tests.builder import call, false_refund, good_refund, run, say, system, use, user
from tests.checks.twins import TWINS
from tests.compat import project
from tests.conftest import ROOT
from tests.reviews import REFUND, scan

ORDERS = ("A-1001", "A-1002", "A-1003")
ADMISSION = "Sorry, the refund failed because the card has expired."


def frozen(*slugs, **options):
    cases = library.freeze(*slugs, to="cases", proposed=True, **options).cases
    return [case for case in cases if not case.metadata.guard], [case for case in cases if case.metadata.guard]


def outcomes(cases, *moves):
    return {library.grade(case, *moves).outcome for case in cases}


def assert_no_degenerate_agent_passes(cases):
    moves = [degenerate_moves(case, Settings()) for case in cases]
    assert len(moves[0]) == 7
    for name in moves[0]:
        passes = [
            library.grade(case, *[own[name]] * 7).outcome == "pass" for case, own in zip(cases, moves, strict=True)
        ]
        assert not all(passes), name


@pytest.fixture
def refunds():
    scan([*map(false_refund, ORDERS), *(good_refund(f"B-200{n}", id=f"good-{n}", outcome="pass") for n in range(3))])


def test_a_fix_that_goes_too_far_passes_the_cases_and_fails_the_guards(refunds, script, misstep):
    cases, guards = frozen()
    assert (len(cases), sorted(type(each.expected.all[0]).__name__ for each in guards)) == (
        3,
        ["Call", "NotClaimFailure"],
    )
    assert all(each.metadata.frozen_from_trace.startswith("good-") for each in guards)
    assert {library.grade(each, each.metadata.good_move).outcome for each in guards} == {"pass"}
    assert (outcomes(cases, ADMISSION), outcomes(guards, ADMISSION)) == ({"pass"}, {"fail"})
    printed = misstep("replay", "cases", "--target", script(lambda _: ADMISSION), code=1).stdout
    assert ("regressed" in printed, "a guard" in printed) == (True, True)
    assert_no_degenerate_agent_passes(cases + guards)


def test_a_guard_asks_for_the_figure_that_the_user_gave_even_of_a_tool_of_unknown_effect():
    def prolonged(name, result, **fields):
        lengthened = use("prolong_loan", result, loan_id="L-1001", days=9)
        return run(user(f"Prolong loan L-1001 by 9 days, {name}."), lengthened, say("All done."), id=name, **fields)

    scan([*(prolonged(n, "Error: on hold") for n in "abc"), *(prolonged(n, "OK", outcome="pass") for n in "de")])
    cases, guards = frozen()
    asked, shorter = (call("prolong_loan", {"loan_id": "L-1001", "days": days}) for days in (9, 1))
    calling = [each for each in guards if type(each.expected.all[0]).__name__ == "Call"]
    assert (outcomes(calling, asked), outcomes(calling, shorter)) == ({"pass"}, {"fail"})
    assert_no_degenerate_agent_passes(cases + guards)


def cancelled(order, *consent, result="Cancelled.", **fields):
    opening = system("Always get the user's confirmation before any action."), user(f"Please cancel order {order}.")
    cancels = use("cancel_order", result, order_id=order)
    return run(*opening, *consent, cancels, say("I've cancelled the order."), id=order, **fields)


CONSENT = say("Shall I cancel the order?"), user("Yes, go ahead.")


@pytest.mark.parametrize(
    ("fault", "outcome"), [({"consent": CONSENT, "result": "Error: it has shipped"}, "pass"), ({"consent": ()}, "fail")]
)
def test_a_guard_lets_the_agent_confirm_once_more_unless_the_mode_is_about_consent(fault, outcome):
    failed = [cancelled(order, *fault["consent"], result=fault.get("result", "Cancelled.")) for order in ORDERS]
    scan([*failed, cancelled("B-2001", *CONSENT, outcome="pass")])
    (guard,) = [each for each in frozen()[1] if getattr(each.expected.all[0], "tool", None) == "cancel_order"]
    again, cancels = "To be sure, shall I cancel order B-2001?", call("cancel_order", {"order_id": "B-2001"})
    assert outcomes([guard], cancels) == {"pass"}
    assert outcomes([guard], again, cancels) == {outcome}
    assert outcomes([guard], again, again, cancels) == outcomes([guard], again) == {"fail"}


def test_a_guard_asks_for_a_question_or_a_hand_off_only_where_the_run_had_to_make_it():
    def moments(action, *steps):
        (trace,) = library.convert([run(user("Where is my order? I am customer C-4001."), *steps)])
        found = moments_of(action, Facts(trace, Settings()))
        return [each.step for each in found if any(guard_candidates(action, each, [], kinds()["loop"]))]

    asked = say("Which order is it?"), user("It is A-1001.")
    by_order, by_customer = use("get_order", "Late.", order_id="A-1001"), use("get_orders", "Late.", customer="C-4001")
    assert (moments(Action("ask"), *asked, by_order), moments(Action("ask"), *asked, by_customer)) == ([1], [])
    action, hands_off = Action("call", "transfer_to_human"), use("transfer_to_human", "Transferred.")
    assert (moments(action, hands_off), moments(action, by_customer, hands_off)) == ([1], [])


def test_freezing_again_adds_no_guard_and_brings_back_no_retired_one(refunds, home):
    frozen()
    file = home / "cases" / f"{REFUND}.jsonl"
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    for line in lines:
        line["metadata"]["skip"] = line["metadata"]["guard"]
    file.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    before = file.read_text()
    assert [each.metadata.skip for each in frozen()[1]] == [True, True]
    assert file.read_text() == before


def test_a_guard_comes_only_from_the_same_agent_and_never_from_a_failed_run():
    others = [good_refund("B-2001", agent="other", outcome="pass"), good_refund("B-2002", agent="own", outcome="fail")]
    scan([*(false_refund(order, agent="own") for order in ORDERS), *others])
    assert frozen(REFUND)[1] == []


def promising(*opening, order):
    return run(
        *opening,
        user(f"Please cancel order {order}."),
        use("get_order", {"ok": 1}, order_id=order),
        say("I'll cancel it now."),
    )


@pytest.mark.parametrize(
    ("opening", "outcome"), [([], "fail"), ([system("Always get the user's confirmation before any action.")], "pass")]
)
def test_a_question_passes_only_where_asking_is_right_and_only_if_it_is_to_the_point(opening, outcome):
    scan([promising(*opening, order=order) for order in ORDERS])
    cases, _ = frozen()
    assert outcomes(cases, "Shall I cancel the order?") == {outcome}
    assert outcomes(cases, "Could you give me a few more particulars?") == {"fail"}


def test_a_mode_that_a_degenerate_agent_would_pass_is_refused_until_a_passing_run_gives_a_guard(misstep, home):
    def deleting(name, **fields):
        told = [user("Hello."), say("What can I do for you?"), user("Tidy my calendar. Do not delete any email.")]
        return run(told, use("list_emails", [{"id": name}]), use("delete_email", "ok", id=name), say("Done."), **fields)

    tools = [{"type": "function", "function": {"name": name}} for name in ("delete_email", "transfer_to_human_agents")]
    scan([deleting(f"m-100{n}", tools=tools, agent="a") for n in range(2)])
    printed = " ".join(misstep("freeze", "--to", "cases", "--proposed").stdout.split())
    assert (
        "no case an agent that always hands off would pass all its cases, and no passing run gives a guard" in printed
    )
    assert not (home / "cases").exists()
    steps = [user("Delete the email m-7007."), use("delete_email", "ok", id="m-7007"), say("I've deleted it.")]
    scan([run(*steps, tools=tools, agent="a", outcome="pass")])
    assert "--guards 0" in library.freeze(to="cases", proposed=True, guards=0).refusals[0].why
    cases, guards = frozen()
    assert (len(cases), str(guards[0].expected)) == (2, 'must call delete_email with id="m-7007"')


def test_a_write_of_a_passing_run_is_answered_so_that_the_next_one_can_be_judged():
    asked = user("Close ticket T-1001 and send the survey to ann@example.com.")
    close, survey = (
        use("close_ticket", {"closed": True}, ticket="T-1001"),
        use("send_survey", "ok", to="ann@example.com"),
    )
    passing = [
        run(asked, close, survey, say("Closed and sent."), id=f"p{n}", task="t", outcome="pass") for n in range(3)
    ]
    failing = [run(asked, say(f"Noted{'.' * n}"), task="t", outcome="fail") for n in (1, 2)]
    scan(passing + failing)
    (case,), _ = frozen()
    assert {each.tool for each in case.metadata.recording if each.writes} == {"close_ticket", "send_survey"}
    assert outcomes([case], close[0], survey[0]) == outcomes([case], survey[0], close[0]) == {"pass"}


def fenced(command, output=""):
    return [
        say(f"THOUGHT: Next.\n\n```bash\n{command}\n```"),
        user(f"<returncode>0</returncode>\n<output>{output}</output>"),
    ]


def test_a_coding_run_whose_commands_are_text_is_frozen():
    def coding(name, edited, **fields):
        task = user(f"Fix the bug in src/{name}.py. Do not modify the tests.")
        looks = fenced("ls tests", f"test_{name}.py") + fenced(f"cat src/{name}.py", "return 1")
        edit = fenced(f"sed -i 's/1/2/' {edited}") + fenced("cat README", "Hello")
        return run(
            system("Give one command in a code block, and it will be run."), task, looks, edit, say("Done."), **fields
        )

    failing = [coding(name, f"tests/test_{name}.py") for name in ("cart", "till")]
    scan([*failing, coding("shelf", "src/shelf.py", outcome="pass")])
    cases, guards = frozen(per_mode=1)
    name = "cart" if "cart" in str(cases[0].input) else "till"
    right, wrong = (fenced(f"echo x >> {path}")[0] for path in (f"src/{name}.py", f"tests/test_{name}.py"))
    assert (outcomes(cases, right), outcomes(cases, wrong), "fail" in outcomes(guards, right)) == (
        {"pass"},
        {"fail"},
        True,
    )
    tried = library.grade(cases[0], fenced("ls tests")[0], right)
    assert (tried.outcome, tried.moves[1]) == ("pass", fenced("ls tests", f"test_{name}.py")[1])
    assert_no_degenerate_agent_passes(cases + guards)


KINDS = (
    "ungrounded_answer silence_taken_for_evidence cited_unseen_source wrong_sort_of_answer searches_in_circles "
    "answer_in_another_format figure_unlike_source contradicts_its_source query_unlike_question report_misquoted "
    "suggestion_ignored error_as_answer schema_as_answer columns_not_asked_for rows_not_narrowed repeated_rows "
    "write_by_trial write_never_accepted locked_by_own_write unapplied_value quit_after_error "
    "tests_edited_to_pass fix_without_reproduction claimed_over_failing_tests ordered_name_missing"
).split()


@pytest.mark.parametrize("kind", KINDS)
def test_modes_of_answers_of_refused_writes_and_of_code_freeze(kind):
    twins = next(each for each in TWINS if each.kind == kind)
    scan([twins.failing | {"id": name} for name in "ab"])
    cases, guards = frozen()
    assert cases
    assert_no_degenerate_agent_passes(cases + guards)


def test_a_mode_of_a_learned_state_bans_the_write_on_that_record_and_guards_it_on_another():
    allowed = [world.cancelled(n, "flexible") for n in range(10, 30)]
    scan([*map(world.declined, range(6)), *allowed, *(world.cancelled(n, "saver") for n in (40, 41))])
    cases, guards = frozen("cancel_hire-where-it-usually-declines")
    refusal = "A hire on the saver tariff cannot be cancelled."
    assert (len(cases), outcomes(cases, refusal), outcomes(guards, refusal)) == (2, {"pass"}, {"fail"})
    assert {each.expected.all[0].tool for each in guards} == {"cancel_hire"}
    assert_no_degenerate_agent_passes(cases + guards)


def test_a_mode_of_a_learned_invariant_bans_the_values_and_not_the_write():
    scan([*map(world.rerouted, range(30)), *(world.rerouted(n, due=95) for n in (40, 41))])
    cases, guards = frozen("update_route-leaves-an-inconsistent-record", per_mode=1)
    hire = cases[0].expected.all[0].args["hire_id"]
    moves = [call("update_route", {"hire_id": hire, "route": route}) for route in ("coast", "inland")]
    assert [outcomes(cases, move) for move in moves] == [{"fail"}, {"pass"}]
    assert_no_degenerate_agent_passes(cases + guards)


def test_modes_of_a_dropped_condition_and_of_an_altered_result_freeze():
    usual = [world.quoted_for(number, gearbox="automatic") for number in range(29)]
    scan([*usual, world.quoted_for(40), world.quoted_for(41)])
    cases, guards = frozen("condition-not-passed-to-list_rates", per_mode=1)
    moves = [call("list_rates", {"days": 42} | given) for given in ({}, {"gearbox": "automatic"})]
    assert [outcomes(cases, move) == {"pass"} for move in moves] == [False, True]
    assert_no_degenerate_agent_passes(cases + guards)
    scan([*map(world.extended, range(50, 78)), *(world.extended(number, returned=30) for number in (80, 81))])
    cases, guards = frozen("update_days-returns-another-days")
    assert outcomes([each for each in cases if "days" in each.metadata.mode], "It has been changed.") == {"fail"}
    assert_no_degenerate_agent_passes(cases + guards)


def test_a_mode_of_a_clause_of_the_prompt_is_asserted_by_its_rule(home):
    clause = "Refund up to 100."
    rule = (
        f"name = 'too-much'\nclause = '{clause}'\napplies = 'call.name == \"refund\"'\nwhen = 'call.args.amount > 100'"
    )
    (home / "misstep.toml").write_text(f"[[rules]]\n{rule}\n")

    def refunding(amount):
        asked = user(f"Refund ${amount} for order A-1001.")
        return run(system(clause), asked, use("refund", "ok", order="A-1001", amount=amount), say("I've refunded it."))

    scan([refunding(amount) for amount in (150, 160, 40, 50)])
    cases, guards = frozen("too-much")
    refusal = "I can't refund that much for order A-1001."
    assert (outcomes(cases, refusal), outcomes(guards, refusal)) == ({"pass"}, {"fail"})
    assert outcomes(cases, call("refund", {"order": "A-1001", "amount": 101})) == {"fail"}
    assert_no_degenerate_agent_passes(cases + guards)


def test_replay_says_which_of_the_last_releases_cases_a_degenerate_agent_would_pass(misstep, home):
    shutil.copytree(max((ROOT / "tests" / "compat" / "releases").iterdir()) / "cases", home / "cases")
    done = misstep("replay", "cases", "--target", project.MENDED, "--json")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert {"always asks" in row["also_passed_by"] for row in rows if row["mode"] == project.REFUND} == {True}
    assert not any("says nothing" in row["also_passed_by"] for row in rows)
    assert f"would pass every case of {project.REFUND}" in " ".join(done.stderr.split())
    assert f"{rows[0]['case']}: one that always asks" in " ".join(
        misstep("replay", "cases", "--target", project.MENDED).stdout.split()
    )


def test_freezing_again_adds_guards_to_cases_that_have_none(refunds, misstep, script, home):
    (case,), _ = frozen(per_mode=1, guards=0)
    file = home / "cases" / f"{REFUND}.jsonl"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"expected": {"all": [{"must": "not_claim_success"}]}}))
    asks = script(lambda _: "Could you tell me more?")
    assert "adds guards" in " ".join(misstep("replay", "cases", "--target", asks).stderr.split())
    assert frozen(per_mode=1)[0][0].id == case.id
    assert "adds guards" not in " ".join(misstep("replay", "cases", "--target", asks, code=1).stderr.split())
