import pytest

from misstep import MisstepError, decide_rules
from tests.shop import cancellation, with_fault

RULE = """
[[rules]]
name = "cancels-paid"
title = "Cancels a {paid} order"
when = 'call.writes && latest("get_order", call.args.order_id).status == "paid"'
"""


@pytest.fixture
def graded(misstep, save):
    outcomes = [("paid", "fail"), ("paid", "fail"), ("paid", "pass"), ("new", "fail"), ("new", "pass"), ("paid", None)]
    misstep("scan", save(*(cancellation(n, status=s, outcome=o) for n, (s, o) in enumerate(outcomes))))


@pytest.fixture
def proposed(misstep, rows, save):
    misstep("scan", save(*with_fault({"extra": {"force": True}})))
    (rule,) = rows("rules")
    assert (rule["status"], rule["author"]) == ("proposed", "mining")
    return rule["name"]


@pytest.mark.parametrize("given", ["own.toml", 'call.held["get_order.status"] == "paid"'])
def test_a_trial_gives_hits_precision_and_recall_and_stores_nothing(graded, home, misstep, rows, given):
    (home / "own.toml").write_text(RULE)
    (trial,) = rows("rules", "test", given)
    assert (trial["runs"], trial["of"], trial["precision"], trial["recall"]) == (4, 6, 0.6667, 0.6667)
    assert [(hit["trace"], hit["step"]) for hit in trial["hits"]] == [(f"t{n}-0", 4) for n in (0, 1, 2, 5)]
    assert "67%: 2 of 3 failed" in misstep("rules", "test", given).stdout
    assert rows("modes") == []


def test_a_trial_points_out_misspellings(graded, misstep):
    printed = misstep("rules", "test", 'call.name == "cancel_ordr" || call.args.oder_id == 1').stdout
    assert "No run calls cancel_ordr" in printed
    assert "no field oder_id" in printed


def test_a_rule_in_the_settings_makes_a_mode_that_outlives_the_file(graded, home, misstep, rows):
    (home / "misstep.toml").write_text(RULE)
    assert "misstep.toml:5" in misstep("rules").stdout
    assert "remove it there" in misstep("rules", "drop", "cancels-paid", code=2).stderr
    misstep("scan", "runs.jsonl")
    (home / "misstep.toml").unlink()
    (mode,) = rows("modes")
    assert (mode["slug"], mode["title"], mode["runs"]) == ("cancels-paid", "Cancels a {paid} order", 4)
    misstep("scan", "runs.jsonl")
    assert rows("modes") == []


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ('call.fields.status == "new"', {"t3-0", "t4-0"}),
        ('run.outcome == "pass" && run.risk < 1 && call.fields.status == "paid"', {"t2-0"}),
        ('run.request.contains("\'; DROP TABLE traces")', set()),
    ],
)
def test_where(graded, rows, where, ids):
    assert {row["id"] for row in rows("traces", "--where", where)} == ids


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["traces", "--where", "outcome == 1"], "Did you mean run.outcome?"),
        (["traces", "--where", "run.id > 5"], "matches nothing, and fails on 6 of 6 runs"),
        (["rules", "test"], "there are no rules to test"),
        (["rules", "test", "absent.toml"], "cannot read absent.toml"),
        (["rules", "accept", "absent"], "no rule is called absent"),
    ],
)
def test_mistakes_are_explained(graded, misstep, arguments, reason):
    assert reason in misstep(*arguments, code=2).stderr


def test_an_accepted_rule_keeps_its_mode_and_runs_on_later_scans(proposed, misstep, rows, save):
    before = rows("modes")
    misstep("rules", "accept", proposed)
    assert [(m["slug"], m["traces"]) for m in rows("modes")] == [(m["slug"], m["traces"]) for m in before]
    misstep("scan", save(cancellation(90, extra={"force": True}), name="later.jsonl"))
    assert [(rule["name"], rule["status"]) for rule in rows("rules")] == [(proposed, "accepted")]
    assert [(mode["slug"], mode["runs"]) for mode in rows("modes")] == [(proposed, 31)]


@pytest.mark.parametrize("was_accepted", [False, True])
def test_a_dropped_rule_is_gone_for_good(proposed, misstep, rows, save, was_accepted):
    if was_accepted:
        misstep("rules", "accept", proposed)
    misstep("rules", "drop", proposed)
    assert proposed not in str(rows("traces"))
    misstep("scan", save(cancellation(90, extra={"force": True}), name="later.jsonl"))
    assert [(rule["name"], rule["status"]) for rule in rows("rules")] == [(proposed, "dropped")]
    assert proposed not in str(rows("traces"))


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_a_report_shows_the_rule_and_its_support(proposed, home, misstep, name):
    misstep("report", "-o", name)
    text = (home / name).read_text()
    assert "in call.args" in text
    assert "holds in 30 graded runs, and 30 of those failed" in text


def test_a_misspelt_status_is_refused_and_the_store_is_left_whole(proposed, rows):
    with pytest.raises(MisstepError, match="must be one of draft, proposed, accepted, dropped"):
        decide_rules([proposed], "accept")
    assert [(rule["name"], rule["status"]) for rule in rows("rules")] == [(proposed, "proposed")]
