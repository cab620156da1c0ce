from pathlib import Path

import pytest

from misstep.core.errors import InputError
from misstep.formats.options import ReadOptions
from misstep.formats.outcomes import read_outcomes


def load(text, **options):
    Path("graded").write_text(text, encoding="utf-8")
    return read_outcomes("graded", ReadOptions(**options))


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
