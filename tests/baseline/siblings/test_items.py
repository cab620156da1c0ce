from misstep import scan
from tests.builder import run, say, user
from tests.shop import by_id, cancellation


def doubted(runs):
    return [(item.task, item.verdict, sorted(item.traces)) for item in scan(runs).doubtful_items]


def test_a_task_that_every_agent_fails_may_be_a_bad_item():
    runs = [cancellation(t, n, model=f"m{n}", outcome="pass" if t else "fail") for t in (0, 1) for n in range(3)]
    assert doubted(runs) == [("t0", "bad_item", ["t0-0", "t0-1", "t0-2"])]
    assert by_id(scan(runs))["t0-0"].diagnosis.verdict == "bad_item"


def test_a_task_that_only_one_of_several_models_tried_is_not_doubted():
    runs = [cancellation(0, n, model="small", outcome="fail") for n in range(3)]
    assert doubted([*runs, cancellation(1, model="large", outcome="pass")]) == []


def test_a_task_that_passes_with_no_action_may_be_a_bad_item():
    idle = run(cancellation(0)["messages"][:2], say("Good day to you."), id="idle", task="t0", outcome="pass")
    assert doubted([idle, cancellation(0, outcome="pass")]) == [("t0", "bad_item", ["idle"])]


def test_a_question_that_needs_no_action_is_not_doubted():
    assert doubted([run(user("What is two and two?"), say("Four."), task="sum", outcome="pass")]) == []


def test_the_same_behaviour_graded_both_ways_is_a_label_problem(misstep, save):
    runs = [cancellation(0, 0, outcome="pass"), cancellation(0, 1, outcome="fail")]
    assert doubted(runs) == [("t0", "label_problem", ["t0-0", "t0-1"])]
    assert by_id(scan(runs))["t0-1"].diagnosis.verdict == "label_problem"
    misstep("scan", save(*runs))
    assert "graded both ways" in misstep("modes").stdout
