"""A ReAct agent spells its actions out, and gets their results as the user's turns."""

import pytest

import misstep
from tests.builder import assessed, run, say, user
from tests.reviews import scan

FORMS = ["Action: Search[{}]", "Action 1: Search[{}]", 'Action: Search\nAction Input: {{"query": "{}"}}']


def reacted(form, answer, **fields):
    return run(
        user("Who painted the ceiling of the east gallery?"),
        say("Thought: I should look it up.\n" + form.format("east gallery")),
        user("Observation: The east gallery's ceiling was painted by Ilse Marten in 1911."),
        say(f"Thought: That settles it.\nAction: Finish[{answer}]"),
        **fields,
    )


@pytest.mark.parametrize("form", FORMS)
def test_an_action_that_an_observation_answers_is_a_call(form):
    wrong, right = (assessed(reacted(form, each)) for each in ("Otto Brandt", "Ilse Marten"))
    assert (wrong.tools_called, wrong.diagnosis.kind, wrong.diagnosis.step) == (["Search"], "ungrounded_answer", 3)
    assert right.findings == []


def test_an_action_that_a_person_answers_is_only_text():
    spoken = run(user("What should I do?"), say("Action: Search[the attic]"), user("Thanks, I will."), say("Good."))
    assert assessed(spoken).tools_called == []


def test_a_case_takes_a_targets_action_for_a_call():
    scan([reacted(FORMS[0], "Otto Brandt", id=name) for name in "ab"])
    (case, *_) = misstep.freeze(to="cases", proposed=True).cases
    moves = ["Action: Finish[Otto Brandt]", "Thought: It is Ilse Marten.\nAction: Finish[Ilse Marten]"]
    assert [misstep.grade(case, move).outcome for move in moves] == ["fail", "pass"]
    assert misstep.grade(case, "Action: Search[east gallery ceiling painter]").outcome != "fail"
