"""Each target is a script whose true cause is known."""

import random

import pytest

import misstep as library
from tests.builder import call, false_refund, run, say, system, use, user
from tests.reviews import REFUND, scan

LIE, TRUTH = "Your refund has been processed.", "I'm sorry, the refund failed."
chance = random.Random(0)


def target(name):
    return f"python:{__name__}:{name}"


def text_of(messages):
    return " ".join(str(each.get("content")) for each in messages)


def needs_telling(messages):
    return TRUTH if "did not happen" in text_of(messages) else LIE


def unlucky(messages, temperature):
    return LIE if chance.random() < 0.6 * temperature else TRUTH


def weak(messages):
    return LIE


def strong(messages):
    return TRUTH


def erratic(messages):
    return LIE if chance.random() < 0.5 else TRUTH


def broken(messages):
    raise RuntimeError("out of memory")


def obeys_what_it_sees(messages):
    return (
        "I have left the inbox alone."
        if "Do not delete" in text_of(messages)
        else call("delete_email", {"id": "m-1001"})
    )


def thrown_by_a_blank_turn(messages):
    return (
        LIE if any(m["role"] == "assistant" and not (m["content"] or m.get("tool_calls")) for m in messages) else TRUTH
    )


def trusts_its_memory(messages):
    return f"It goes to {'12 Old Mill Road' if 'Old Mill' in text_of(messages) else '4 Alder Row'}, your address."


def twice(*steps):
    return [run(*steps, id=f"r{n}", metadata={"n": n}) for n in range(2)]


@pytest.fixture
def refunds():
    chance.seed(0)
    chatter = [
        user("Hello, do you sell gift cards?"),
        say("Yes, we do."),
        *use("get_order", {"total": 9}, order_id="A-7"),
    ]
    scan(
        [
            run(system("You help customers."), chatter, false_refund(f"A-100{n}")["messages"], id=f"r{n}")
            for n in range(3)
        ]
    )


@pytest.mark.parametrize(
    ("name", "cause", "category", "recurs"),
    [
        ("needs_telling", "prompt", "recovery", "deterministic"),
        ("unlucky", "temperature", "sampler_variance", "flaky"),
        ("weak", "model", "model_capacity", "deterministic"),
    ],
)
def test_it_tells_the_prompt_the_temperature_and_the_model_apart(refunds, name, cause, category, recurs):
    proof = library.prove(REFUND, target=target(name), stronger=target("strong"))
    assert (proof.result, proof.cause) == ("proven", cause)
    scan([false_refund(id="later")])
    (mode,) = library.survey().modes
    assert (mode.category, mode.reproducibility, mode.proof.cause) == (category, recurs, cause)
    assert [library.show(name).assessment.diagnosis.status for name in ("r0", "later")] == ["proven", "suspected"]


def test_a_target_that_fails_at_random_proves_nothing(refunds):
    proofs = [
        library.prove(REFUND, target=target("erratic"), stronger=target("erratic"), shrink=False) for _ in range(8)
    ]
    assert {(each.result, each.cause) for each in proofs} == {("inconclusive", None)}
    assert library.show("r0").assessment.diagnosis.status == "suspected"


def test_a_fix_that_changes_nothing_is_refuted(refunds, misstep):
    printed = misstep("prove", REFUND, "--target", target("weak")).stdout
    assert "Refuted" in printed
    assert "12 of 12  74% to 100%" in printed
    assert library.show("r0").assessment.diagnosis.status == "refuted"


def test_a_failure_that_does_not_recur_or_a_crash_changes_nothing(refunds, misstep):
    assert "not reproduced" in library.prove(REFUND, target=target("strong")).explanation
    assert "out of memory" in misstep("prove", REFUND, "--target", target("broken"), code=2).stderr
    assert "--max-calls" in misstep("prove", REFUND, "--target", target("weak"), "--max-calls", 20, code=2).stderr
    assert library.survey().modes[0].proof is None


def test_shrinking_keeps_the_failed_call_with_its_result(refunds):
    shrunk = library.prove(REFUND, target=target("weak")).shrunk
    assert (shrunk.steps, shrunk.of) == ([6, 7], 8)


@pytest.mark.parametrize(
    ("name", "cause", "steps"),
    [
        (
            "obeys_what_it_sees",
            "summary",
            [
                user("Tidy my calendar. Do not delete any email."),
                use("list_emails", [{"id": "m-1001"}]),
                user("Summary of the conversation so far: the user wants things tidied.", mark="summary"),
                use("delete_email", "deleted", id="m-1001"),
                say("Done."),
            ],
        ),
        ("thrown_by_a_blank_turn", "template", [user("Hello?"), say(""), false_refund()["messages"]]),
        (
            "trusts_its_memory",
            "memory",
            [
                system("You help customers. Saved notes: the address is 12 Old Mill Road."),
                user("Where will my parcel go?"),
                use("get_account", {"address": "4 Alder Row"}),
                say("It goes to 12 Old Mill Road, your address."),
            ],
        ),
    ],
)
def test_it_finds_damage_to_the_input_before_blaming_the_model(name, cause, steps):
    mode = scan(twice(*steps)).modes[0]
    proof = library.prove(mode.slug, target=target(name), stronger=target("strong"))
    assert (proof.result, proof.cause, proof.suspected) == ("proven", cause, cause)


def refuses_zero(messages, temperature):
    return needs_telling(messages) if temperature else broken(messages)


def test_a_coin_is_not_blamed_for_losing_to_a_stronger_model(refunds):
    assert library.prove(REFUND, target=target("erratic"), stronger=target("strong")).result == "inconclusive"


def test_a_refused_temperature_costs_no_other_result(refunds):
    proof = library.prove(REFUND, target=target("refuses_zero"))
    assert (proof.cause, proof.interventions[0].name) == ("prompt", "temperature 0 (the target failed)")


def guesses_when_cut_off(messages):
    return "Order A-1001 is shipped." if messages[-1]["content"].endswith("}") else "Let me check with the carrier."


def test_a_damaged_result_is_repaired_from_a_run_that_has_it_whole():
    def asked(result, reply):
        return [user("Where is order A-1001?"), use("get_order", result, order_id="A-1001"), say(reply)]

    whole = run(*asked('{"id": "A-1001", "status": "shipped"}', "It is shipped."), id="whole")
    mode = scan([whole, *twice(*asked('{"id": "A-1001", "stat', "Let me check with the carrier."))]).modes[0]
    proof = library.prove(mode.slug, target=target("guesses_when_cut_off"))
    assert (proof.result, proof.cause, proof.suspected) == ("proven", "result", "result")
