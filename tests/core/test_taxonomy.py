import csv
from typing import get_args

from misstep.core.taxonomy import Category, Impact, Module, Side, crosswalk


def test_the_crosswalk_reaches_every_value_of_every_facet():
    rows = crosswalk().values()
    assert len({row.interaction for row in rows} - {None}) == 41
    assert {row.module for row in rows} - {None} == set(get_args(Module))
    assert {row.category for row in rows} == set(get_args(Category))
    assert {row.impact for row in rows} == set(get_args(Impact))
    assert {row.side for row in rows} == set(get_args(Side))
    assert [row.pattern for row in rows if (row.fix_vector is None) != (row.category == "unknown")] == []


def test_interactions_and_their_sides_are_the_papers(shared):
    sides = {"owner": "grader", "context": "harness", "tool": "harness", "environment": "environment"}
    with (shared / "reference" / "interactions.tsv").open(encoding="utf-8") as table:
        paper = {row["id"]: sides.get(row["fault_side"], "model") for row in csv.DictReader(table, delimiter="\t")}
    assert {row.interaction: row.side for row in crosswalk().values() if row.interaction} == paper
