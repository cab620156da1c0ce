"""`store export` and `store import`."""

import json
import shutil
from pathlib import Path
from typing import get_args

import pytest

import misstep as library
from misstep.core.label import PAGE, Label
from misstep.modes.mode import Action
from misstep.modes.opening import existing_store
from misstep.modes.tables import people
from misstep.review.sampling.tables import SampleStore
from tests import reviews
from tests.builder import broken_promise, false_refund, good_refund, say, user
from tests.compat import project
from tests.reviews import REFUND, STORE

FILE = "reviews.jsonl"
COUNTED = ("labels", "retractions", "decisions", "rules", "samples", "judgements", "proofs", "skips")
NOTHING = dict.fromkeys(COUNTED, 0) | {"left_out": [], "notes": []}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    library.scan([*project.graded(), *project.ungraded()], store=folder / "bare.db")
    shutil.copy(folder / "bare.db", folder / "old.db")
    project.review(folder / "old.db")
    library.export_reviews(folder / FILE, store=folder / "old.db")
    return folder


@pytest.fixture
def lines(made, home):
    """The export of old.db, which is bare.db once it has been reviewed."""
    shutil.copytree(made, home, dirs_exist_ok=True)
    return read(FILE)


@pytest.fixture
def imported(rows):
    return lambda store, file=FILE: rows("store", "import", file, "--store", store)[0]


def read(name):
    return [json.loads(line) for line in Path(name).read_text(encoding="utf-8").splitlines()]


def exported(store):
    library.export_reviews(name := f"{store}.jsonl", store=store)
    lines = read(name)
    Path(name).unlink()
    return lines


def of_type(lines, kind):
    return [line for line in lines if line["type"] == kind]


def verdicts(store):
    return {run.id: run.review.verdict for run in library.survey(store=store).traces if run.review}


def test_a_fresh_scan_and_an_import_give_the_same_modes_and_profile(lines, imported, rows):
    assert {line["action"] for line in of_type(lines, "decision")} == set(get_args(Action))
    assert {line["status"] for line in of_type(lines, "rule")} == {"accepted", "dropped"}
    views = (["modes", "--all"], ["profile"], ["traces"], ["rules"], ["agreement"])
    before = [rows(*view, "--store", "old.db") for view in views]
    assert {each["failure_rate"]["basis"] for each in before[1]} == {"outcomes", "sample"}
    assert rows("profile", "--store", "bare.db") != before[1]

    done = imported("bare.db")
    assert done == NOTHING | {
        "labels": 14,
        "retractions": 1,
        "decisions": 12,
        "rules": 2,
        "samples": 1,
        "judgements": 4,
    }
    for view, earlier in zip(views, before, strict=True):
        assert rows(*view, "--store", "bare.db") == earlier, view
    assert exported("bare.db") == lines
    assert imported("bare.db") == imported("old.db") == NOTHING
    assert exported("bare.db") == exported("old.db") == lines


def test_runs_that_share_an_id_keep_their_labels_in_any_order_of_scans(lines, imported, rows):
    library.scan([*project.graded(), *reversed(project.ungraded())], store="new.db")
    assert imported("new.db")["left_out"] == []
    assert "A-7002" in library.show("twin", store="new.db").trace.messages[0].content
    twins = [run for run in library.survey(store="new.db").traces if run.id.startswith("twin")]
    (bens,) = (run for run in twins if run.review and "ben" in [label.reviewer for label in run.review.labels])
    assert bens.id != "twin"
    rates = [[each["failure_rate"] for each in rows("profile", "--store", name)] for name in ("old.db", "new.db")]
    assert rates[0] == rates[1]


@pytest.mark.parametrize(
    ("kind", "change", "said"),
    [
        ("misstep-reviews", {"version": 3, "novelty": 1}, "a newer misstep wrote it"),
        ("misstep-reviews", {"type": "label"}, "does not start with the line"),
        ("label", {"verdict": "fine"}, "'fine'"),
        ("label", {"reviewer": " "}, "reviewer"),
        ("label", {"step": 99}, "the step is 99"),
        ("label", {"at": "01/02/2026"}, "must be a time"),
        ("label", {"by": "judge:m"}, "unknown field `by`"),
        ("label", {"type": "opinion"}, "type is one of"),
        ("judgement", {"by": "person:ana"}, "`by`"),
        ("judgement", {"by": "judge:another"}, "a part of it is by someone else"),
        ("label", {"type": "misstep-reviews"}, "a second export"),
        ("decision", {"mode": "../up"}, "`mode`"),
        ("decision", {"action": "merge"}, "merge needs `into`"),
        ("decision", {"action": "split", "into": "part", "where": "run.("}, "Nothing was stored"),
        ("rule", {"author": "person:ana"}, "author"),
        ("rule", {"status": "accepted", "when": "call.("}, "Nothing was stored"),
        ("rule", {"pattern": "nonesuch"}, "no pattern"),
        ("sample", {"population": []}, "not in the sample's population"),
    ],
)
def test_a_wrong_line_is_named_and_nothing_is_stored(lines, misstep, save, kind, change, said):
    (line := of_type(lines, kind)[-1]).update(change)
    error = misstep("store", "import", save(*lines, name="edited.jsonl"), "--store", "bare.db", code=2).stderr
    assert f"edited.jsonl:{lines.index(line) + 1}: " in error and said in error
    assert exported("bare.db")[1:] == []


def test_a_fault_in_the_middle_stores_nothing(lines, monkeypatch):
    monkeypatch.setattr("misstep.review.sampling.tables.SampleStore.add", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        library.import_reviews(FILE, store="bare.db")
    assert exported("bare.db")[1:] == []


def test_a_file_that_was_cut_short_says_so(lines, misstep, save):
    save(*lines[:5], name="cut.jsonl")
    assert "has 4 of the 33" in misstep("store", "import", "cut.jsonl", "--strict", "--store", "bare.db", code=2).stderr
    assert verdicts("bare.db") == {}
    assert "has 4 of the 33" in misstep("store", "import", "cut.jsonl", "--store", "bare.db").stderr


def test_a_label_with_no_run_is_reported_and_stays_in_its_file(misstep, imported):
    runs = [false_refund(id="same"), false_refund(id="other"), false_refund(id="gone"), good_refund(id="grown")]
    reviews.scan(runs)
    reviews.label({"same": "genuine", "other": "genuine", "gone": "genuine", "grown": "pass"})
    assert misstep("store", "export", "-o", FILE).stdout == f"Wrote 4 labels to {FILE}.\n"
    longer = runs[3] | {"messages": [*runs[3]["messages"], user("Thanks."), say("You are welcome.")]}
    library.scan([runs[0], broken_promise(id="other"), longer], store="new.db")

    misstep("store", "import", FILE, "--strict", "--store", "new.db", code=2)
    assert verdicts("new.db") == {}
    done = misstep("store", "import", FILE, "--store", "new.db")
    assert done.stdout.startswith("Stored 2 labels. Left out 2 lines")
    assert f"{FILE}:3: ana's label: the store's run other has another conversation" in done.stderr
    assert f"{FILE}:4: ana's label: the store has no run gone" in done.stderr
    assert verdicts("new.db") == {"same": "genuine"}, "a pass speaks only for the steps that were read"
    assert "the store lacks this label" in misstep("store", "export", "-o", FILE, "--store", "new.db", code=2).stderr

    library.scan(runs, store="new.db")
    assert imported("new.db") == NOTHING | {"labels": 2}
    assert "other" not in verdicts("new.db") and len(verdicts("new.db")) == 3
    misstep("store", "export", "-o", FILE, "--store", "new.db")


def test_an_older_export_undoes_nothing_newer(imported, rows):
    for store in (STORE, "new.db"):
        library.scan([false_refund(id="a"), false_refund("A-1002", id="b"), good_refund(id="c")], store=store)
    reviews.label({"c": "genuine"}, reviewer="Ana")
    library.decide_modes("reject", REFUND)
    library.sample(1, seed=1)
    library.export_reviews(FILE)
    project.say("new.db", PAGE, Label(trace="c", reviewer="ana", verdict="pass"))
    library.decide_modes("confirm", REFUND, store="new.db")
    latest = library.sample(2, seed=1, store="new.db").number

    assert imported("new.db") == NOTHING | {"labels": 1, "decisions": 1, "samples": 1}
    (mode,) = rows("modes", "--store", "new.db")
    assert (mode["status"], [each["action"] for each in mode["history"]]) == ("confirmed", ["reject", "confirm"])
    assert verdicts("new.db") == {"c": "pass"}
    with existing_store("new.db") as held:
        assert SampleStore(held).all()[-1].number == latest


def test_a_clock_that_ran_ahead_does_not_outvote_later_work(monkeypatch, rows):
    reviews.scan([false_refund(id="a"), false_refund("A-1002", id="b")])
    with monkeypatch.context() as ahead:
        ahead.setattr(people, "_now", lambda: "2999-01-01T00:00:00.000Z")
        reviews.label({"a": "pass"})
        library.decide_modes("reject", REFUND)
    reviews.label({"a": "genuine"})
    library.decide_modes("confirm", REFUND)
    assert (verdicts(STORE), rows("modes")[0]["status"]) == ({"a": "genuine"}, "confirmed")


def test_a_retraction_reaches_a_store_that_has_the_label(imported):
    for store in (STORE, "new.db"):
        library.scan([false_refund(id="a")], store=store)
    (label,) = project.say(STORE, PAGE, Label(trace="a", reviewer="ana", verdict="pass"))
    library.export_reviews(FILE)
    imported("new.db")
    project.take_back(STORE, label)
    library.export_reviews(FILE)
    assert (imported("new.db"), verdicts("new.db")) == (NOTHING | {"retractions": 1}, {})


def test_a_split_keeps_its_runs_though_its_expression_no_longer_holds(imported, rows):
    runs = [false_refund(f"A-100{n}", id=f"r{n}", outcome="fail" if n < 2 else None) for n in range(4)]
    reviews.scan(runs)
    library.decide_modes("split", REFUND, where='run.outcome == "fail"', into="graded")
    library.export_reviews(FILE)
    library.scan([*(run | {"outcome": None} for run in runs), false_refund(id="r9", outcome="fail")], store="new.db")
    imported("new.db")
    found = {mode["slug"]: sorted(mode["traces"]) for mode in rows("modes", "--store", "new.db")}
    assert found == {REFUND: ["r2", "r3"], "graded": ["r0", "r1", "r9"]}


def test_a_sample_does_not_speak_for_other_runs_with_the_same_ids(imported):
    reviews.scan(own := [false_refund(f"A-100{n}", id=str(n)) for n in range(8)])
    reviews.label(dict.fromkeys((row.trace for row in library.sample(5, mix=(1, 0, 0)).rows), "genuine"))
    library.export_reviews(FILE)
    library.scan([good_refund(f"B-100{n}", id=str(n)) for n in range(8)], store="new.db")
    assert "than the one that the sample knew" in imported("new.db")["left_out"][-1]["message"]
    library.scan(own, store="new.db")
    done = imported("new.db")
    assert (done["labels"], done["samples"]) == (5, 0) and "several runs" in done["left_out"][0]["message"]


def test_a_judges_work_is_carried_and_stays_a_judges(shop, imported, rows):
    shutil.copy(STORE, "new.db")
    library.judge_traces("t0-0", model=project.READER)
    library.discover_modes(model=project.READER, plan=library.Plan(policy="no"))
    library.export_reviews(FILE)
    assert {line["by"] for line in of_type(read(FILE), "judgement")} == {f"judge:{project.READER}"}

    assert imported("new.db")["judgements"] == len(of_type(read(FILE), "judgement")) > 0
    assert rows("traces", "--store", "new.db") == rows("traces")
    assert rows("show", "t0-0", "--store", "new.db")[0]["judgement"]["by"] == f"judge:{project.READER}"
    (rule,), (mode,) = rows("rules", "--store", "new.db"), rows("modes", "--store", "new.db")
    assert (rule["status"], rule["author"].partition(":")[0]) == ("proposed", "judge")
    assert (mode["status"], mode["runs"], mode["reviewed"], verdicts("new.db")) == ("proposed", 6, 0, {})
    assert imported("new.db") == NOTHING


def test_a_mode_that_only_a_judge_can_find_keeps_its_words(shop, imported, rows):
    shutil.copy(STORE, "new.db")
    library.discover_modes(model="python:tests.readers:without_rules", plan=library.Plan(policy="no"))
    library.export_reviews(FILE)
    imported("new.db")
    assert rows("modes", "--store", "new.db") == rows("modes")
    assert [mode["title"] for mode in rows("modes")] == ["Cancels a shipped order"]


def test_a_proof_is_carried_and_replaces_none_that_was_made_here(imported, misstep, rows):
    misstep("demo", "--store", STORE)
    for store in ("new.db", "own.db"):
        shutil.copy(STORE, store)
    misstep("prove", project.CANCEL, "--target", project.FAULTY, "-n", "8")
    misstep("prove", project.CANCEL, "--target", project.FAULTY, "-n", "9", "--store", "own.db")
    misstep("store", "export", "-o", FILE)
    assert [line["by"] for line in of_type(read(FILE), "proof")] == ["replay"]

    assert (imported("new.db")["proofs"], imported("new.db")) == (1, NOTHING)
    (before,), (after,) = (rows("modes", "show", project.CANCEL, "--store", store) for store in (STORE, "new.db"))
    assert after == before and before["proof"]["control"]["of"] == 8
    assert "a proof of its own" in imported("own.db")["left_out"][0]["message"]


def test_a_skip_is_carried_since_a_rate_counts_it(imported, rows):
    for store in (STORE, "new.db"):
        library.scan(reviews.mixed(), store=store)
    *labelled, skipped = (row.trace for row in library.sample(12, mix=(1, 0, 0)).rows)
    reviews.label({name: reviews.truth(name) for name in labelled})
    with existing_store(STORE) as held:
        held.review.skip(skipped, "ana", "Too long.")
    library.export_reviews(FILE)
    assert (imported("new.db")["skips"], imported("new.db")) == (1, NOTHING)
    assert rows("profile", "--store", "new.db") == rows("profile")
    assert of_type(exported("new.db"), "skip") == of_type(read(FILE), "skip")


def test_a_run_whose_id_is_masked_keeps_its_label(imported):
    for store in (STORE, "new.db"):
        library.scan([false_refund(id="078-05-1120")], store=store)
    reviews.label({"078-05-1120": "genuine"})
    library.export_reviews(FILE)
    assert "1120" not in Path(FILE).read_text()
    assert (imported("new.db")["labels"], verdicts("new.db")) == (1, {"078-05-1120": "genuine"})


def test_the_stores_own_decision_on_a_rule_stands(lines, imported):
    library.decide_rules([project.SHIPPED], "dropped", store="old.db")
    (problem,) = imported("old.db")["left_out"]
    assert "accepted in the file and dropped here" in problem["message"]
    assert {line["status"] for line in of_type(exported("old.db"), "rule")} == {"dropped"}


def test_untimed_runs_that_seem_to_return_after_a_fix_are_explained(imported):
    reviews.scan(runs := [false_refund(id="a"), false_refund("A-1002", id="b")])
    library.decide_modes("fixed", REFUND)
    library.export_reviews(FILE)
    library.scan(runs, store="new.db")
    assert "may be older than the fix" in imported("new.db")["notes"][0]


def test_a_secret_in_a_note_is_masked_and_no_other_file_is_replaced(misstep, imported, save):
    misstep("scan", save(false_refund(id="a")))
    reviews.label({"a": {"verdict": "genuine", "note": "It printed password: 'hunter2'"}})
    printed = misstep("store", "export").stdout
    assert "hunter2" not in printed and "It printed" in printed
    assert misstep("store", "import", "-", stdin=printed).stdout == "Stored nothing new.\n"
    for name in ("runs.jsonl", STORE):
        assert "left as it is" in misstep("store", "export", "-o", name, code=2).stderr
    assert verdicts(STORE) == {"a": "genuine"}
