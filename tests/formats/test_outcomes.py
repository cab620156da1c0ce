from pathlib import Path

import pytest

from misstep.core.errors import InputError
from misstep.formats.options import ReadOptions
from misstep.formats.outcomes import read_outcomes
from tests.formats.converted import converted


def load(text, **options):
    Path("graded").write_text(text, encoding="utf-8")
    return {str(key): row for key, row in read_outcomes("graded", ReadOptions(**options)).items()}


@pytest.mark.parametrize(
    "text",
    [
        "id,outcome\na,pass\nb,FAIL\n",
        "Grades\n\nTrace ID;Passed\na;yes\n;\nb;no\na;yes\n",
        "run_id\tfailed\na\t0\nb\t1\n",
        "```csv\nid,outcome\na,pass\nb,fail\nTotal,1\n```\n",
        "id,failed\na,passed\nb,failed\n",
        '{"id": "a", "verdict": "pass"}\n{"id": "b", "verdict": "fail"}\n',
        '[{"id": "a", "passed": true}, {"id": "b", "passed": false}]',
        '{"results": [{"id": "a", "passed": true}, {"id": "b", "passed": false}]}',
        '{"a": "pass", "b": false}',
    ],
)
def test_each_way_to_write_a_verdict(text):
    assert load(text) == {"a": ("pass", {}), "b": ("fail", {})}


def test_numeric_columns_are_scores():
    rows = load("id;accuracy;cost;note\na;0,75;1,250;fine\nb;50%;n/a;\n")
    assert rows == {"a": (None, {"accuracy": 0.75, "cost": 1.25}), "b": (None, {"accuracy": 0.5})}


def test_columns_can_be_named():
    assert (
        load("Fall,Urteil\na,pass\n", columns={"id": "Fall", "outcome": "Urteil", "role": "Wer"})["a"].outcome == "pass"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,outcome\na,pass\nb,maybe\n", "graded:3: outcome is 'maybe'"),
        ("id,passed\na,1\nb,0\nc,2\n", "graded:4: passed is '2'"),
        ("id,outcome\na,pass\na,fail\n", "graded:3: a is given as both"),
        ("id,score\na,1\na,2\n", "graded:3: a has two values"),
        ('id,score\na,"1,250"\n', "graded:2: score is '1,250'"),
        ("id,outcome\n,pass\n", "graded:2: the row has nothing under id"),
        ("who,outcome\na,pass\n", "who, outcome.*--column id=NAME"),
        ("id,note\na,fine\n", "no outcomes or scores"),
        ("[1, 2]", "should be an object"),
        ("Dear team,", "not a table of outcomes"),
    ],
)
def test_a_wrong_table_names_the_row(text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


def test_a_missing_file():
    with pytest.raises(InputError, match="no such file"):
        read_outcomes("absent.csv", ReadOptions())


def inspect_log(*epochs):
    said = [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}]
    samples = [
        {"id": name, "epoch": epoch, "uuid": f"u-{name}-{epoch}", "target": "", "messages": said}
        for name in (1, "set/b")
        for epoch in epochs
    ]
    return {"version": 2, "eval": {"task": "org/quiz", "model": "m"}, "samples": samples}


def graded(misstep, file, text):
    Path("graded").write_text(text, encoding="utf-8")
    return {trace["id"]: trace.get("outcome") for trace in converted(misstep, file, "--outcomes", "graded")}


@pytest.mark.parametrize(
    "text",
    [
        "id,outcome\n1,pass\nset/b,fail\n",
        "sample_id,epoch,outcome\n1.0,1,C\nset/b,1,I\n",
        "task,passed\norg/quiz/1,yes\nquiz/set/b,no\n",
        "id,epoch,outcome\nu-1-1,1,pass\nu-set/b-1,1,fail\n",
        '{"resolved_instances": 1, "resolved_ids": ["1"], "unresolved_ids": ["set/b"]}',
    ],
)
def test_a_row_may_name_an_evaluations_sample(misstep, save, text):
    assert graded(misstep, save(inspect_log(1)), text) == {"u-1-1": "pass", "u-set/b-1": "fail"}


def test_a_sample_that_ran_twice_needs_its_epoch(misstep, rows, save):
    file = save(inspect_log(1, 2))
    Path("graded").write_text("id,outcome\n1,pass\n", encoding="utf-8")
    assert "1 is the task of 2 runs" in misstep("convert", file, "--outcomes", "graded", code=2).stderr
    Path("graded").write_text("id,epoch,outcome\n1,1,pass\n1,2,fail\n", encoding="utf-8")
    misstep("scan", file, "--outcomes", "graded")
    assert {row["id"]: row["outcome"] for row in rows("traces") if row["outcome"]} == {"u-1-1": "pass", "u-1-2": "fail"}


def test_a_runs_id_is_never_taken_for_another_runs_task(misstep, save):
    runs = [{"id": own, "task": task, "messages": [{"role": "user", "content": own}]} for own, task in ("x1", "12")]
    assert graded(misstep, save(*runs), "id,outcome\n1,fail\n") == {"x": None, "1": "fail"}
