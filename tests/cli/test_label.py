from pathlib import Path

import pytest

import misstep as library
from tests.reviews import REFUND, STORE, label, mixed, scan

CLEAN = (
    "trace,reviewer,verdict,impact,step,mode,note\nt0-0,ana,genuine,silent,4,,Shipped already\nt1-0,ana,bad_item,,,,\n"
)
SAVED = (
    "\ufeffsep=;\r\nTrace;Reviewer;Verdict ;Impact;Step;Mode;Note;machine_verdict\r\n"
    "t0-0;ana; Genuine;SILENT;4,0;;Shipped already;pass\r\nt1-0;ana;bad item;;;;;pass\r\n"
    "t2-0;;;;;;;genuine\r\n;;;;;;;\r\nTotal;;;;4;;;\r\n"
)


def test_a_sheet_as_it_was_saved_gives_the_same_labels_once(shop, home, rows):
    (home / "clean.csv").write_text(CLEAN)
    (home / "saved.csv").write_bytes(SAVED.encode())
    first, second = rows("label", "saved.csv")
    assert (first["verdict"], first["step"], first["note"], second["verdict"]) == (
        "genuine",
        4,
        "Shipped already",
        "bad_item",
    )
    assert rows("label", "clean.csv") == []


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("t99,ana,pass,,,,", "no trace has the id t99"),
        ("t2-0,ana,genuin,,,,", "Did you mean genuine?"),
        ("t2-0,,pass,,,,", "no reviewer"),
        ("t2-0,ana,,,,,Odd", "no verdict"),
        ("t2-0,ana,genuine,,70,,", "steps 0 to 6"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(shop, home, misstep, rows, row, cause):
    (home / "bad.csv").write_text(CLEAN + row)
    told = misstep("label", "bad.csv", code=2).stderr
    assert "bad.csv:4" in told
    assert cause in told
    (home / "clean.csv").write_text(CLEAN)
    assert len(rows("label", "clean.csv")) == 2


def test_a_reviewer_may_go_back_to_an_earlier_verdict(shop, home, rows):
    for verdict in ("pass", "genuine", "pass"):
        (home / "one.csv").write_text(f"trace,reviewer,verdict,step,note\nt0-0,ana,{verdict}\n")
        assert [each["verdict"] for each in rows("label", "one.csv")] == [verdict]


def test_a_row_with_too_many_cells_is_named(shop, home, misstep):
    (home / "one.csv").write_text("trace,reviewer,verdict,note\nt0-0,ana,genuine,Late, and wrong\n")
    assert "line 2" in misstep("label", "one.csv", code=2).stderr


def test_a_sheet_takes_the_words_on_screen_and_json_keeps_its_values(shop, home, misstep, rows):
    (home / "one.csv").write_text("trace,reviewer,verdict\nt0-0,ana,Failed\nt1-0,ana,Test fault\nt2-0,ana,bad label\n")
    assert [each["verdict"] for each in rows("label", "one.csv")] == ["genuine", "harness_error", "label_problem"]
    assert "ana: failed" in misstep("show", "t0-0").stdout
    assert "ana: test fault" in misstep("show", "t1-0").stdout


def test_a_test_fault_has_a_mode_and_is_no_failure_of_the_agent(misstep, rows):
    scan(mixed(clean=6, refunds=4, promises=0, outcome="fail"))
    down = {"verdict": "harness_error", "mode": "Sandbox was down", "impact": "catastrophic"}
    label({"bad-refund-0": down, "ok-0": down | {"step": 2}})
    (fault,) = library.survey().test_faults
    assert (fault.title, sorted(fault.traces), fault.side) == ("Sandbox was down", ["bad-refund-0", "ok-0"], "grader")
    (shown,) = rows("show", "ok-0")
    assert [shown["diagnosis"][name] for name in ("verdict", "step", "by")] == ["harness_error", 2, "person:ana"]
    assert (shown["modes"], shown["impact"]) == ([], None)

    Path("more.csv").write_text(
        f"trace,verdict,mode\nok-1,test fault,{REFUND}\nok-2,failed,Sandbox was down\nfine-0,pass,{REFUND}\n"
    )
    told = misstep("label", "more.csv", "--reviewer", "ana").stderr
    assert "the mode in 3 labels is stored and does not count" in " ".join(told.split())
    misstep("store", "export", "-o", "said.jsonl")
    library.scan(mixed(clean=6, refunds=4, promises=0, outcome="fail"), store="other.db")
    misstep("store", "import", "said.jsonl", "--store", "other.db")
    for store in (STORE, "other.db"):
        survey, (profile,) = library.survey(store=store), library.profile(store=store)
        assert [(mode.slug, mode.runs) for mode in (*survey.modes, *survey.test_faults)] == [
            (REFUND, 3),
            (fault.slug, 2),
        ]
        assert (profile.failures, profile.excluded, profile.tier_review) == (6, 3, False)
