import random

import pytest

import misstep
from misstep.baseline.mining import phrasing
from misstep.baseline.mining.proposals import mine
from misstep.baseline.mining.traits import Vocabulary
from misstep.core.rule import Rule
from misstep.core.settings import Settings
from misstep.facts.view import Facts
from misstep.rules.evaluation import evaluate
from misstep.scanning.examining import examine
from tests.builder import read, run, say, shell, tool, use, user
from tests.shop import by_id, cancellation, enquiry, with_fault


def examined(runs):
    return [examine(read(each), Settings()).features for each in runs]


def mined(runs):
    graded = examined(runs)
    return [each.rule for each in mine(graded, Vocabulary.learn(graded))]


@pytest.mark.parametrize(
    ("fault", "side", "rule"),
    [
        ({"order": ""}, "harness", 'call.name == "get_order" && call.shape == "(blank)"'),
        ({"order": "[see notes]"}, "harness", 'call.name == "get_order" && call.shape == "[see notes]"'),
        ({"order": {}}, "harness", 'call.name == "get_order" && call.shape == "{}"'),
        ({"prompt": "You help the customers. Be quick."}, "harness", 'run.setup["prompt"] == '),
        ({"metadata": {"tool_version": "2.1"}}, "harness", 'run.setup["metadata.tool_version"] == "2.1"'),
        ({"status": "degraded"}, "environment", 'call.fields["status"] == "degraded"'),
        ({"extra": {"force": True}}, "model", 'call.name == "cancel_order" && "force" in call.args'),
    ],
)
def test_a_planted_fault_comes_back_as_one_mode(fault, side, rule):
    found = misstep.scan(with_fault(fault))
    (mode,) = found.modes
    assert (mode.runs, mode.side, mode.status, found.one_offs) == (30, side, "proposed", [])
    assert rule in mode.rule
    assert (mode.support.hits, mode.support.failed, mode.support.lift) == (30, 30, 4.0)


def test_a_fault_is_found_among_other_failures():
    (rule,) = mined(with_fault({"metadata": {"prompt_version": 7}}, fails=0.8, others_fail=0.2, tasks=50))
    assert rule.when == 'run.setup["metadata.prompt_version"] == 7'


def test_two_conditions_that_only_fail_together():
    runs = [
        cancellation(task, n, status=status, extra={"reason": why}, outcome="fail" if n == 0 else "pass")
        for task in range(30)
        for n, (status, why) in enumerate([("paid", "late"), ("paid", "dear"), ("new", "late"), ("new", "dear")])
    ]
    (rule,) = mined(runs)
    assert '"paid"' in rule.when
    assert '"late"' in rule.when


def test_a_trait_of_hard_tasks_is_not_a_cause():
    draw = random.Random(0)
    runs = [
        cancellation(task, n, status=status, outcome="fail" if draw.random() < rate else "pass")
        for task in range(60)
        for status, rate in [("paid", 0.9) if task % 3 == 0 else ("new", 0.1)]
        for n in range(4)
    ]
    assert mined(runs) == []


def test_a_weak_models_harmless_habit_is_not_a_cause():
    assert mined(with_fault({"model": "small", "extra": {"verbose": True}}, fails=0.8, others_fail=0.1)) == []


@pytest.mark.parametrize("metadata", [{"reward_info": {"db": 0}}, {"is_correct": False}, {"state": "FAILED"}])
def test_metadata_that_repeats_the_outcome_is_not_mined(metadata):
    assert mined(with_fault({"metadata": metadata})) == []


def test_chance_seldom_makes_a_rule():
    draw = random.Random(0)
    runs = examined(
        cancellation(task, n, status=draw.choice("abcd"), extra={key: draw.randrange(3) for key in "uvwxyz"})
        for task in range(40)
        for n in range(4)
    )
    vocabulary, alarms = Vocabulary.learn(runs), 0
    for _ in range(100):
        for each in runs:
            each.outcome = draw.choice(["pass", "pass", "fail"])
        alarms += bool(mine(runs, vocabulary))
    assert alarms <= 10


def test_a_blank_result_and_the_surrender_after_it_are_one_mode():
    runs = with_fault({"order": ""})
    for each in (each for each in runs if each["outcome"] == "fail"):
        each["messages"][4:] = [say("I'm sorry, I am unable to complete this request.")]
    (mode,) = misstep.scan(runs).modes
    assert (mode.runs, mode.side, mode.evidence[0].step) == (30, "harness", 3)
    assert mode.also_seen_as


def test_a_rule_that_restates_a_check_makes_no_second_mode():
    runs = with_fault({})
    for each in (each for each in runs if each["outcome"] == "fail"):
        each["messages"][5]["content"] = "Error: the order is locked"
    assert mined(runs)
    (mode,) = misstep.scan(runs).modes
    assert (mode.slug, mode.rule) == ("success-claimed-after-cancel_order-failed", None)


def test_each_mode_says_how_it_differs_from_the_nearest():
    second = [each | {"id": f"x{each['id']}", "task": f"x{each['task']}"} for each in with_fault({"order": ""})]
    one, other = misstep.scan(with_fault({"extra": {"force": True}}) + second).modes
    assert (one.nearest.slug, other.nearest.slug) == (other.slug, one.slug)
    assert f"Here the {one.side} must be repaired, and there the {other.side}." in one.nearest.difference


def test_a_sure_rule_reaches_ungraded_runs():
    found = by_id(misstep.scan([*with_fault({"extra": {"force": True}}), cancellation(90, extra={"force": True})]))
    assert found["t90-0"].modes == found["t0-0"].modes != []


def test_every_trait_means_in_cel_what_it_means_to_the_search():
    odd = 'a "b" \\ é\n😀'
    kinds = [
        lambda n: cancellation(n, extra={"fee": n * 1.5, odd: odd, "flag": True}, metadata={"a": {"b": 1.0}}),
        lambda n: cancellation(n, order="Error: no order PL-7", extra={"fee": "none", "flag": 1, "card_id": "zz_991"}),
        lambda n: cancellation(n + 20, lookup=False, extra={"fee": n + 40}),
        lambda n: enquiry(n, lookup=False),
        lambda n: cancellation(n, order={"age": n}),
        lambda n: cancellation(n, order={"age": n + 7.5}),
        lambda n: run(user("Find it"), use("search", [], text="a"), use("search", [], text="b"), say("Which one?")),
        lambda n: run(user("Mend it"), shell("git reset --hard && ls"), say("Mended.")),
        lambda n: run(user("Hello"), say("Hello.")),
    ]
    runs = [make(n) | {"id": f"{kind}-{n}"} for kind, make in enumerate(kinds) for n in range(7)]
    found, facts = examined(runs), [Facts(read(each), Settings()) for each in runs]
    vocabulary = Vocabulary.learn(found)
    assert {trait.topic for trait in vocabulary.traits} == set(phrasing._FORMS)
    shown = list(map(vocabulary.of, found))
    for trait in vocabulary.traits:
        narrow = vocabulary.narrowed([trait])
        assert list(map(narrow.of, found)) == [{trait: each[trait]} if trait in each else {} for each in shown]
    for traits in [*zip(vocabulary.traits), *zip(vocabulary.traits, vocabulary.traits[1:], strict=False)]:
        rule = Rule(name=phrasing.slug(traits), when=phrasing.expression(traits))
        results = [evaluate(rule, each, []) for each in facts]
        assert [bool(each.hits) for each in results] == [set(traits) <= set(each) for each in shown], rule.when
        assert not any(each.errors for each in results), rule.when
        assert phrasing.condition(traits)


@pytest.mark.parametrize(("fault", "sides"), [({"order": ""}, ["harness"]), ({"status": "paid"}, [])])
def test_of_what_strikes_whole_tasks_only_a_fault_in_itself_is_a_rule(fault, sides):
    runs = [
        cancellation(task, n, outcome="pass") if task % 4 else cancellation(task, n, outcome="fail", **fault)
        for task in range(40)
        for n in range(3)
    ]
    assert [rule.side for rule in mined(runs)] == sides


def test_a_threshold_in_a_result():
    runs = [cancellation(n, order={"age": n}, outcome="fail" if n > 80 else "pass") for n in range(100)]
    (rule,) = mined(runs)
    assert rule.when.endswith('call.result["age"] > 80')


def test_a_tool_with_one_version_is_not_blamed_for_being_called():
    tools = [tool("get_order", order_id="string"), tool("cancel_order", order_id="string")]
    runs = [
        cancellation(task, n, lookup=n == 0, tools=tools, outcome="pass" if n else "fail")
        for task in range(30)
        for n in range(3)
    ]
    assert [(rule.when, rule.side) for rule in mined(runs)] == [('call.name == "get_order"', "model")]


@pytest.mark.parametrize("action", ["confirm", "reject"])
def test_a_decision_does_not_pass_to_another_rule_that_would_have_the_same_name(misstep, save, rows, action):
    misstep("scan", save(*with_fault({"extra": {"reason": "no/any"}}), name="first.jsonl"))
    (first,) = rows("modes")
    misstep("modes", action, first["slug"])
    misstep("store", "forget", "--all")
    misstep("scan", save(*with_fault({"extra": {"reason": "n/a"}}), name="second.jsonl"))
    (second,) = (each for each in rows("modes") if each["runs"])
    assert (second["slug"], second["status"]) == (f"{first['slug']}-2", "proposed")
