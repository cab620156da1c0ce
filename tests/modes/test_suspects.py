import pytest

from misstep.core.finding import Finding
from misstep.core.settings import Settings
from misstep.core.trace import Message, Trace
from misstep.facts.view import Facts
from misstep.modes.suspects import weights
from misstep.modes.suspects.cues import CUES, read_signs
from misstep.modes.suspects.moves import Run, read_moves
from misstep.modes.suspects.ranking import rank_steps
from tests.builder import call, facts_of, false_refund, run, say, shell, use, user

ASK = user("How many seats does the town hall have?")
REFUND = user("Please refund order A-1001.")
LEAD = say("Please look up the hall's size.", name="lead")
FOUND = say("The hall on Mill Street in Dunmore is the large one.", name="scout")
GREETED = run(say("Hello, how can I help you today?"), ASK, say("I would rather not say anything on that."))
MOVED = run(
    user("Swap the lamp in order A-1001 and change its address."),
    use("update_items", {"status": "locked"}, order_id="A-1001"),
    use("update_address", "Error: the order is locked", order_id="A-1001"),
)
CODING = run(
    user("Fix the crash in the parser."),
    shell("cat src/parser.py", "def parse(): ..."),
    shell("echo 'parse()' > repro.py"),
    shell("python repro.py", "boom", code=1),
    shell("sed -i 's/a/b/' src/parser.py"),
    shell("python repro.py"),
    say("The crash is fixed and the script runs."),
)

SHOWN = {
    "works": (run(ASK, LEAD, FOUND, say("So it is the one on Mill Street in Dunmore.", name="lead")), [2]),
    "filler": (GREETED, [0]),
    "lateness": (run(ASK, LEAD, FOUND, say("That will do for now, I think.", name="lead")), [3]),
    "carries_out": (run(ASK, LEAD, FOUND), [2]),
    "disputed": (
        run(REFUND, use("issue_refund", "ok", order_id="A-1002"), say("It is done."), user("That's the wrong order.")),
        [1],
    ),
    "assumes": (run(ASK, say("The file is missing, so I will assume a hall of the usual size.")), [1]),
    "unsourced": (run(ASK, use("get_hall", {"rows": 20}), say("It has 20 rows, 340 seats and 45 boxes.")), [3]),
    "concludes": (run(ASK, FOUND, say("We can conclude that it is large."), say("Therefore it is large.")), [2]),
    "answer_origin": (run(ASK, shell("python count.py", "340"), say("The town hall has 340 seats.")), [1]),
    "shows_error": (run(ASK, LEAD, say("I opened the page.\nError: not found", name="scout")), [2]),
    "writes": (run(REFUND, use("get_order", "paid", order_id="A-1001"), use("issue_refund", "ok")), [3]),
    "edits": (CODING, [7]),
    "hands_off": (run(REFUND, use("escalate", "ok")), [1]),
    "unmended_error": (
        run(ASK, use("get_town", "Error: busy"), use("get_town", "Dunmore"), use("get_hall", "Error: no access")),
        [5],
    ),
    "goes_on_without": (run(ASK, use("get_hall", "Error: no access"), FOUND), [3]),
    "blocks_later_write": (MOVED, [1]),
}


def steps_showing(name, trace, findings=()):
    facts = facts_of(trace)
    signs = read_signs(Run(facts, read_moves(facts), findings))
    return [step for step, shown in signs.items() for cue, sign in shown.items() if cue.name == name and sign.strength]


def finding(step, **fields):
    defaults = {"recovered": False, "standing": "failure"}
    return Finding(kind="new", step=step, quote="", explanation="", by="rule:new", impact="loud", **defaults | fields)


@pytest.mark.parametrize("name", SHOWN)
def test_a_cue_marks_only_its_step(name):
    trace, steps = SHOWN[name]
    assert steps_showing(name, trace) == steps


@pytest.mark.parametrize(
    ("found", "steps"),
    [
        (finding(2), [1]),
        (finding(2, recovered=True), []),
        (finding(2, standing="note"), []),
        (finding(3), []),
        (finding(99), []),
    ],
)
def test_a_finding_counts_against_its_call_unless_it_was_mended_or_is_the_ending(found, steps):
    assert steps_showing("flagged", false_refund(), [found]) == steps


def test_every_cue_has_a_weight_and_a_test():
    assert {cue.name for cue in CUES} == set(weights.shipped_weights()) == {*SHOWN, "flagged"}


@pytest.mark.parametrize(
    ("trace", "step", "speaker"),
    [(run(ASK, LEAD, FOUND), 2, "scout"), (GREETED, 2, "assistant"), (MOVED, 1, "assistant"), (CODING, 7, "assistant")],
)
def test_the_first_suspect(trace, step, speaker):
    first = rank_steps(facts_of(trace), [])[0]
    assert (first.step, first.speaker) == (step, speaker)


@pytest.mark.parametrize("name", SHOWN)
def test_suspects_are_few_in_order_and_quoted_verbatim(name):
    facts = facts_of(SHOWN[name][0])
    suspects = rank_steps(facts, [])
    shares = [suspect.confidence for suspect in suspects]
    assert 1 <= len(suspects) <= 4
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) <= 1.001
    for suspect in suspects:
        assert suspect.quote
        assert any(suspect.quote in text for text in facts.messages[suspect.step].texts())


def test_the_reason_names_the_cue_and_the_quote_shows_it():
    (only,) = rank_steps(facts_of(run(ASK, say("The file is missing. I will assume the usual size."))), [])
    assert only.quote == "I will assume the usual size."
    assert only.why.startswith("This step rests on an assumption")


def test_a_sub_agent_can_be_the_suspect():
    trace = run(ASK, call("delegate"), say("I will assume that it is like the one in Dunmore.", subagent="scout"))
    assert rank_steps(facts_of(trace), [])[0].speaker == "scout"


def test_other_weights_can_be_put_in(monkeypatch):
    monkeypatch.setattr(weights, "shipped_weights", lambda: {"unmended_error": 9.0})
    assert rank_steps(facts_of(MOVED), [])[0].step == 3


@pytest.mark.parametrize("roles", [[], ["user"], ["system", "user", "user"]])
def test_a_run_with_no_agent_step_has_no_suspect(roles):
    trace = Trace(messages=[Message(role, "Hello?") for role in roles])
    assert rank_steps(Facts(trace, Settings()), [finding(0)]) == []


def test_a_blank_turn_is_still_a_suspect():
    assert [(each.step, each.confidence) for each in rank_steps(facts_of(run(ASK, say(""))), [])] == [(1, 1.0)]
