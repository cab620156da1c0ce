from collections import Counter

import pytest

import misstep as library
from tests.builder import false_refund, good_refund, run, say, system, use, user
from tests.reviews import REFUND, label, label_truly, lookup, mixed, read_sheet, scan, write_sheet


def test_a_batch_has_three_parts_and_only_the_random_one_has_a_probability(rows):
    scan(mixed())
    batch = rows("sample", "--seed", 3)
    assert Counter((row["reason"], row["probability"]) for row in batch) == {
        ("random", 10 / 80): 10,
        ("diverse", None): 5,
        ("suspected", None): 5,
    }
    assert len({row["trace"] for row in batch}) == 20
    assert {row["population"] for row in batch} == {80}


def test_a_seed_gives_one_batch_whatever_the_order_of_the_input(rows):
    scan(mixed())
    library.scan(mixed()[::-1], store="other.db")
    first, other_seed = rows("sample", "--seed", 1), rows("sample", "--seed", 2)
    assert first == rows("sample", "--seed", 1) == rows("sample", "--seed", 1, "--store", "other.db")
    assert {row["trace"] for row in first} != {row["trace"] for row in other_seed}


def test_with_no_seed_the_batch_stays_until_it_is_labelled():
    scan(mixed())
    first = library.sample()
    assert library.sample().number == first.number
    label_truly(first.rows)
    second = library.sample()
    assert (second.number, second.seed) == (2, 1)
    assert not any(row.labelled for row in second.rows if row.reason != "random")


def test_a_small_corpus_is_taken_whole_without_its_invalid_runs(rows):
    scan([*mixed(4, 1, 1), good_refund(id="broken", invalid="the runner crashed")])
    assert [(row["reason"], row["probability"]) for row in rows("sample")] == [("random", 1)] * 6


def test_near_duplicates_are_picked_once_on_purpose_and_counted_once():
    scan(mixed(clean=20, refunds=60, promises=20))
    batch = library.sample(8, mix=(0, 1, 1))
    assert Counter(row.trace.rpartition("-")[0] for row in batch.rows).most_common()[1:] == [
        (name, 1) for name in dict.fromkeys(row.trace.rpartition("-")[0] for row in batch.rows) if name != "fine"
    ]
    assert (batch.coverage[0].covered, batch.coverage[0].of) == (8, 13)


def test_the_random_part_grows_where_too_few_runs_are_distinct():
    scan(mixed(clean=0, refunds=50, promises=0))
    assert Counter((row.reason == "random", row.probability) for row in library.sample().rows) == {
        (True, 19 / 50): 19,
        (False, None): 1,
    }


def test_the_diverse_part_reaches_a_rare_language_hand_off_and_metadata_value():
    spanish = run(user("¿Tienen la lámpara que quiero para mi casa?"), say("Sí."), id="spanish")
    handed = run(user("I want to talk to someone about this."), use("transfer_to_human_agents", "ok"), id="handed")
    common = [lookup(n, id=f"r{n}", metadata={"shop": {"region": "north" if n != 77 else "south"}}) for n in range(150)]
    scan([spanish, handed, *common])
    picked = {row.trace: row.detail for row in library.sample(4, mix=(0, 1, 0), by=["shop.region"]).rows}
    assert "language: Spanish" in picked["spanish"]
    assert "handed off" in picked["handed"]
    assert "shop.region: south" in picked["r77"]


def test_the_scope_is_the_population(rows, misstep):
    scan([*mixed(agent="a"), *mixed(agent="b", start=100)])
    batch = rows("sample", "--agent", "b", "--where", 'call.name == "issue_refund"', "--random-only", "-n", 7)
    assert {(row["population"], row["probability"]) for row in batch} == {(42, 7 / 42)}
    assert "no run to draw from" in misstep("sample", "--agent", "c", code=2).stderr
    assert "no run in scope has the metadata key nope" in misstep("sample", "--by", "nope", code=2).stderr


def test_the_sheet_is_blind_and_shuffled_and_proposals_are_never_read_back(home, misstep, rows):
    scan(mixed(outcome="fail", metadata={"reward": "zero-points"}))
    printed = misstep("sample", "-o", "sheet.csv").stdout
    text, batch = (home / "sheet.csv").read_text(encoding="utf-8"), rows("sample")
    assert [word for word in (REFUND, "suspected", "random", "risk", "outcome", "zero-points") if word in text] == []
    assert REFUND not in printed
    reasons = {row["trace"]: row["reason"] for row in batch}
    order = [reasons[row["trace"]] for row in read_sheet("sheet.csv")]
    assert order != sorted(order, key=order.index)
    misstep("sample", "-o", "sheet.csv", "--with-proposals")
    assert REFUND in {row["machine_mode"] for row in read_sheet("sheet.csv")}
    assert rows("label", "sheet.csv", "--reviewer", "ana") == []


@pytest.mark.parametrize(
    "dialect", [{}, {"delimiter": ";", "encoding": "cp1252"}, {"delimiter": "\t", "encoding": "utf-16"}]
)
def test_the_sheet_is_read_back_though_a_spreadsheet_changed_its_ids(misstep, rows, dialect):
    secret = "sk-" + "a1B2" * 10
    saved_as = {"007": "7", "7": "7", "3-1": "01-Mar", "123456789012345678": "1.23457E+17", "=A1": "=A1", "注文": "??"}
    scan([good_refund(id=name) for name in (*saved_as, secret)])
    misstep("sample", "-o", "sheet.csv")
    sheet = read_sheet("sheet.csv")
    assert secret not in str(sheet)
    filled = [row | {"trace": saved_as.get(row["trace"], row["trace"]), "verdict": "Pass"} for row in sheet]
    write_sheet("sheet.csv", filled, **dialect)
    assert "--reviewer" in misstep("label", "sheet.csv", code=2).stderr
    stored = library.import_labels("sheet.csv", reviewer="Zoë")
    assert sorted((each.trace, each.reviewer) for each in stored) == sorted(
        (name, "Zoë") for name in (*saved_as, secret)
    )


@pytest.mark.parametrize("formula", ['=HYPERLINK("http://x.example","a")', "+1+cmd", "-2+3", "@SUM(A1)", "\t=1"])
def test_a_formula_stays_text_in_every_cell(misstep, formula):
    scan([run(user(formula), say(formula), id=formula, expected=formula)])
    misstep("sample", "-o", "sheet.csv", "--with-proposals", "--table", "table.csv")
    cells = [cell for name in ("sheet.csv", "table.csv") for cell in read_sheet(name)[0].values()]
    assert sum(formula.strip() in cell for cell in cells) >= 6
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []


def test_the_review_table_hands_over_the_hypotheses_with_links(home, misstep):
    links = {"trace_url": "https://app.example.com/t/(1)", "recording_url": "https://a.example.com/1.wav"}
    hostile = run(user("Is a | b <b>bold</b> here?"), say("No."), id="b", metadata={"url": "javascript:alert(1)"})
    scan([false_refund(id="a", expected="Say that it failed.", started_at="2026-03-01", metadata=links), hostile])
    misstep("sample", "--table", "table.csv")
    first, second = read_sheet("table.csv")
    assert (first["source_id"], first["time"][:10], first["expected_behaviour"]) == (
        "a",
        "2026-03-01",
        "Say that it failed.",
    )
    assert (first["proposed_mode"], first["attribution"], first["link"], second["link"]) == (
        REFUND,
        "model",
        links["trace_url"],
        "",
    )
    assert "has been processed" in first["excerpt"]
    misstep("sample", "--table", "table.md")
    text = (home / "table.md").read_text(encoding="utf-8")
    assert r"a \| b \<b\>bold" in text
    assert "[link](https://app.example.com/t/%281%29) | [recording](https://a.example.com/1.wav)" in text


def test_a_link_can_come_from_the_settings(home, rows):
    (home / "misstep.toml").write_text('[review]\nlink = "https://t.example.com/r/{id}"')
    scan([good_refund(id="a/b c")])
    assert rows("sample")[0]["link"] == "https://t.example.com/r/a%2Fb%20c"


def test_coval_conversations_are_sent_to_covals_review(misstep):
    turns = [{"role": "user", "content": "Hello, is it open?"}, {"role": "assistant", "content": "Yes."}]
    scan([{"simulation_id": "s1", "transcript": turns}])
    assert "review project in Coval" in " ".join(misstep("sample").stdout.split())


def test_a_filled_sheet_is_not_overwritten_until_it_is_stored(misstep):
    scan(mixed())
    misstep("sample", "-o", "sheet.csv")
    first, *rest = read_sheet("sheet.csv")
    write_sheet("sheet.csv", filled := [first | {"verdict": "genuine", "mode": "Too curt"}, *rest])
    assert "not stored" in misstep("sample", "-o", "sheet.csv", code=2).stderr
    assert "holds labels" in misstep("sample", "--table", "sheet.csv", code=2).stderr
    assert read_sheet("sheet.csv") == filled
    misstep("label", "sheet.csv", "--reviewer", "ana")
    misstep("sample", "-o", "sheet.csv")
    assert {row["verdict"] for row in read_sheet("sheet.csv")} == {""}


def test_a_long_conversation_fits_in_a_cell(misstep):
    scan(
        [
            run(
                user("Read it all, please."),
                *(use("read", "😀" * 400, n=n) for n in range(300)),
                say("The end."),
                id="a",
            )
        ]
    )
    misstep("sample", "-o", "sheet.csv")
    cell = read_sheet("sheet.csv")[0]["conversation"]
    assert len(cell.encode("utf-16-le")) // 2 < 32_767
    assert cell.endswith("The end.")
    assert len(label({"a": "pass"})) == 1


def test_the_policy_has_a_column_of_its_own_and_is_never_cut(misstep, rows):
    policy = "".join(f"Rule {n}: never refund order A-{n} twice.\n" for n in range(1800)) + "The last rule."
    lookups = (use("read", "x" * 400, n=n) for n in range(100))
    scan(
        [
            run(system(policy), user("Read it all."), *lookups, say("The end."), id="long"),
            run(system("=Be brief."), system("No refunds."), user("Hi"), system("Now hurry."), say("Hi"), id="two"),
            run(user("Hello"), say("Hello"), id="none"),
        ]
    )
    misstep("sample", "-o", "sheet.csv")
    sheet = {row["trace"]: row for row in read_sheet("sheet.csv")}
    columns = ("system_prompt", "system_prompt_2", "system_prompt_3")
    assert {name: "".join(row[each] for each in columns) for name, row in sheet.items()} == {
        "long": policy,
        "two": "'=Be brief.\n\nNo refunds.",
        "none": "",
    }
    assert max(len(cell) for cell in sheet["long"].values()) < 32_767
    assert sheet["two"]["conversation"].splitlines()[1:4] == [
        "[1] system: see the column system_prompt",
        "[2] user: Hi",
        "[3] system: Now hurry.",
    ]
    filled = [row | {"reviewer": "ana", "verdict": "pass"} for row in sheet.values()]
    write_sheet("sheet.csv", filled[:2])
    write_sheet("old.csv", [{name: cell for name, cell in filled[2].items() if name not in columns}])
    assert sorted(row["trace"] for name in ("sheet.csv", "old.csv") for row in rows("label", name)) == sorted(sheet)
