import pytest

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
        assert [label["verdict"] for label in rows("label", "one.csv")] == [verdict]


def test_a_row_with_too_many_cells_is_named(shop, home, misstep):
    (home / "one.csv").write_text("trace,reviewer,verdict,note\nt0-0,ana,genuine,Late, and wrong\n")
    assert "line 2" in misstep("label", "one.csv", code=2).stderr
