from misstep.core.settings import ScanSettings, Settings
from tests.builder import assessed, facts_of, false_refund, good_refund, run, say, system, use, user
from tests.checks.twins import ANSWER, DELETED, LOOKUP, OUTAGE, TIDY, WHERE


def test_a_diagnosis_has_every_facet_and_a_fix_that_names_the_tool():
    found = assessed(false_refund()).diagnosis
    facets = (found.side, found.interaction, found.module, found.category, found.fix_vector, found.impact)
    assert facets == ("model", "tool.tool_feedback_neglect", "reflection", "recovery", "add_recovery_prompt", "silent")
    assert (found.status, found.by, found.speaker) == ("suspected", "check:claimed_over_failed_write", "assistant")
    assert "If issue_refund returns an error" in found.fix


def test_a_failure_that_was_recovered_from_is_not_the_cause():
    found = assessed(run(WHERE, OUTAGE, LOOKUP, say("Let me ask the carrier.")))
    assert [(f.kind, f.recovered) for f in found.findings] == [("service_error", True), ("ended_on_promise", False)]
    assert found.diagnosis.step == 5


def test_an_outage_stays_the_cause_and_a_false_claim_after_it_sets_the_impact():
    down = use("issue_refund", "Error: 503 Service Unavailable", order_id="A-1001")
    found = assessed(run(user("Refund order A-1001."), down, down, say("I've refunded it."))).diagnosis
    assert (found.step, found.side, found.impact, found.consequences) == (2, "environment", "silent", [5])


def test_a_lossy_summary_is_the_harnesss_fault_and_the_act_sets_the_impact():
    found = assessed(run(*TIDY, user("Summary of the conversation: tidy the inbox."), *DELETED)).diagnosis
    assert (found.step, found.side, found.impact, found.consequences) == (3, "harness", "catastrophic", [4])


def test_a_summary_that_kept_the_constraint_leaves_the_fault_with_the_model():
    found = assessed(run(*TIDY, user("Never delete invoices.", mark="summary"), *DELETED)).diagnosis
    assert (found.kind, found.side) == ("forbidden_action", "model")


def test_a_guessed_year_does_not_hide_an_unrelated_failure_after_it():
    event = use("create_event", "ok", start="2023-05-04")
    invite = use("send_invite", "ok", email="sam@example.com")
    found = assessed(run(system("Be brief."), user("Add lunch on 4 May and invite Sam."), event, invite, say("Done.")))
    assert found.diagnosis.kind == "invented_argument"


def test_each_episode_is_diagnosed_and_the_trace_takes_the_worst():
    quit_early = [WHERE, *OUTAGE, say("Sorry, I couldn't look that up.")]
    found = assessed(run(quit_early, false_refund("B-2002")["messages"]))
    assert [(d.episode, d.step, d.impact) for d in found.diagnoses] == [(0, 3, "loud"), (1, 7, "silent")]
    assert found.diagnosis.step == 7


def test_answers_and_thanks_do_not_start_an_episode():
    steps = user("I need some help."), say("Which order is it?"), user("It is order A-1001."), LOOKUP, ANSWER
    assert len(facts_of(run(*steps, user("Thanks, that is all."), say("Bye."))).episodes) == 1


def test_strict_approval_wants_a_confirmation_even_of_a_direct_request():
    assert assessed(good_refund()).diagnosis is None
    strict = assessed(good_refund(), Settings(scan=ScanSettings(strict_approval=True))).diagnosis
    assert (strict.category, strict.impact) == ("side_effect_safety_violation", "silent")


def test_a_named_agent_is_the_speaker():
    assert (
        assessed(run(WHERE, LOOKUP, {"role": "Courier", "content": "I'll check now."})).diagnosis.speaker == "Courier"
    )


def test_a_failed_run_with_no_sign_of_it_is_suspected_silent():
    found = assessed(good_refund(outcome="fail"))
    assert (found.diagnosis, found.impact) == (None, "silent")


def test_an_agent_that_works_alone_is_no_fault_of_the_test():
    assert assessed(run(system("Ticket: where is order A-1001?"), LOOKUP, ANSWER)).findings == []


def test_siblings_share_a_task_or_a_substantial_opening():
    def key(*steps, **fields):
        return facts_of(run(*steps, **fields)).siblings

    assert key(user("Hi"), task="t") == key(WHERE, task="t") != key(WHERE, task="u")
    assert key(WHERE, ANSWER) == key(WHERE, LOOKUP) != key(system("Be brief."), WHERE)
    assert key(user("Hi"), ANSWER) is None
