import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import misstep as library
from tests.builder import false_refund, run
from tests.reviews import PROMISE, REFUND, STORE, label, lookup, mixed, scan

EVEN = 'run.id.matches("[02468]$")'


@pytest.fixture(autouse=True)
def scanned():
    scan(mixed(clean=10))


@pytest.fixture
def listed(rows):
    return lambda *words: [(row["slug"], row["status"], row["runs"]) for row in rows("modes", *words)]


def more():
    return scan(mixed(clean=10, start=100))


def test_confirmed_modes_come_first_and_apart_in_every_later_scan(misstep, listed, save):
    misstep("modes", "confirm", PROMISE, "--reviewer", "ana")
    misstep("modes", "rename", PROMISE, "Says it will check, and never does")
    printed = misstep("scan", save(*mixed(clean=10, start=100))).stdout
    assert listed() == [(PROMISE, "confirmed", 16), (REFUND, "proposed", 24)]
    for text, parts in (
        (printed, ("Confirmed", "Proposed")),
        (misstep("modes").stdout, ("confirmed mode", "proposed mode")),
    ):
        assert (
            text.index(parts[0])
            < text.index("Says it will check")
            < text.index(parts[1])
            < text.index("Claims success")
        )


def test_the_history_names_only_those_who_gave_a_name(misstep, rows, monkeypatch):
    misstep("modes", "confirm", REFUND)
    assert "Nothing had to change" in misstep("modes", "confirm", REFUND).stdout
    monkeypatch.setenv("MISSTEP_REVIEWER", "bo")
    misstep("modes", "set", REFUND, "--severity", "low", "--side", "harness")
    (mode,) = rows("modes", "show", REFUND)
    assert [(each["action"], each["reviewer"]) for each in mode["history"]] == [("confirm", None), ("set", "bo")]
    assert (mode["severity"], mode["side"]) == ("low", "harness")


def test_a_rejected_mode_leaves_its_runs_until_it_is_reopened(misstep, listed):
    before = library.survey().traces
    misstep("modes", "reject", REFUND)
    shown = library.show("bad-refund-0").assessment
    assert (shown.modes, shown.diagnosis, shown.impact, len(shown.findings) > 0) == ([], None, None, True)
    assert REFUND not in misstep("modes").stdout
    assert "Rejected" in misstep("show", "bad-refund-0").stdout
    misstep("modes", "reopen", REFUND)
    assert library.survey().traces == before
    misstep("modes", "reject", REFUND)
    assert [mode.slug for mode in more().modes] == [PROMISE]
    assert listed() == [(PROMISE, "proposed", 16), (REFUND, "rejected", 24)]


def test_a_merge_takes_later_runs_too_and_can_be_undone(misstep, listed, rows):
    misstep("modes", "merge", REFUND, "--into", PROMISE)
    more()
    assert listed() == [(PROMISE, "proposed", 40)]
    assert rows("modes")[0]["kind"] == library.show("bad-promise-0").assessment.diagnosis.kind
    assert len(rows("traces", "--mode", PROMISE)) == 40
    assert f"was merged into {PROMISE}" in misstep("modes", "show", REFUND, code=2).stderr
    misstep("modes", "reopen", REFUND)
    assert listed() == [(REFUND, "proposed", 24), (PROMISE, "proposed", 16)]


def test_a_split_sorts_later_runs_too_and_keeps_the_status(misstep, listed):
    misstep("modes", "confirm", REFUND)
    misstep("modes", "split", REFUND, "--where", EVEN, "--title", "Even orders")
    more()
    assert listed()[:2] == [("even-orders", "confirmed", 12), (REFUND, "confirmed", 12)]
    assert library.show("bad-refund-102").assessment.modes == ["even-orders"]
    misstep("modes", "merge", "even-orders", "--into", REFUND)
    assert listed()[0] == (REFUND, "confirmed", 24)


def test_decisions_are_played_in_order(misstep, listed):
    misstep("modes", "split", REFUND, "--where", EVEN)
    misstep("modes", "merge", PROMISE, "--into", REFUND)
    misstep("modes", "split", REFUND, "--where", 'run.id.endsWith("1")', "--into", "ones")
    more()
    assert sorted(listed()) == [("ones", "proposed", 6), (REFUND, "proposed", 22), (f"{REFUND}-2", "proposed", 12)]
    misstep("modes", "reopen", PROMISE)
    assert {slug: runs for slug, _, runs in listed()} == {"ones": 4, REFUND: 8, f"{REFUND}-2": 12, PROMISE: 16}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["confirm", PROMISE, "ended-on-a-promis"], f"Did you mean {PROMISE}?"),
        (["merge", REFUND, "--into", REFUND], "into itself"),
        (["merge", REFUND, "--into", "nothing"], "no mode has the slug nothing"),
        (["merge", "empty-or-one-sided-conversation", "--into", REFUND], "fault of the test"),
        (["split", REFUND, "--where", "true"], "holds of all of the 12"),
        (["split", REFUND, "--where", "run.id =="], "--where"),
        (["split", REFUND, "--where", EVEN, "--into", PROMISE], "already a mode"),
        (["split", REFUND, "--where", EVEN, "--into", "../x"], "only letters"),
        (["rename", REFUND, " "], "1 to 200 characters"),
        (["set", REFUND, "--severity", "grave"], "low, medium"),
        (["set", REFUND], "--severity or --side"),
    ],
)
def test_a_bad_decision_is_refused_whole(misstep, words, cause):
    scan([run(id="empty")])
    assert cause in misstep("modes", *words, code=2).stderr
    assert [mode.history for mode in library.survey().every_mode if mode.history] == []


def test_a_confirmed_mode_outlasts_its_runs(home, misstep, listed, save):
    misstep("modes", "confirm", PROMISE)
    label({f"bad-promise-{n}": "pass" for n in range(8)})
    assert listed()[0] == (PROMISE, "confirmed", 0)
    assert "0 of 30" in misstep("modes", "show", PROMISE).stdout
    misstep("report", "-o", "report.html")
    assert "Confirmed modes" in (home / "report.html").read_text(encoding="utf-8")


def test_a_confirmed_mined_mode_goes_on_when_mining_would_drop_it(monkeypatch):
    def runs(start):
        fields = [{"metadata": {"prompt_version": "ab"[n % 2]}, "outcome": ("fail", "pass")[n % 2]} for n in range(80)]
        return [lookup(start + n // 2, id=f"m{start + n}", **each) for n, each in enumerate(fields)]

    (mined,) = [mode for mode in library.scan(runs(0), store="mined.db").modes if mode.support]
    library.decide_modes("confirm", mined.slug, store="mined.db")
    monkeypatch.setattr("misstep.baseline.learning.mine", lambda *_: [])
    assert [(mode.slug, mode.status, mode.runs) for mode in library.scan(runs(500), store="mined.db").modes] == [
        (mined.slug, "confirmed", 40)
    ]


def test_a_label_gives_a_run_its_root_impact_and_mode_in_the_reviewers_name(listed):
    answer = {"verdict": "genuine", "step": 1, "impact": "partial", "note": "Wrong shop."}
    label(
        {
            "fine-0": answer | {"mode": "Looks in the  wrong shop"},
            "fine-1": answer | {"mode": "looks in the wrong SHOP"},
        }
    )
    label({"fine-2": {"verdict": "genuine", "mode": "Claims success after issue_refund failed"}}, name="more.csv")
    more()
    shown = library.show("fine-0").assessment
    assert (shown.diagnosis.step, shown.diagnosis.by, shown.impact) == (1, "person:ana", "partial")
    assert shown.root_finding(shown.diagnosis).quote == "get_stock"
    assert listed() == [(REFUND, "proposed", 25), (PROMISE, "proposed", 16), ("looks-in-the-wrong-shop", "proposed", 2)]
    assert library.show("fine-2").assessment.diagnosis is None


def test_a_pass_takes_a_run_out_of_its_mode_and_a_tie_puts_it_back(listed):
    label({"bad-refund-0": "pass"})
    assert listed()[0] == (REFUND, "proposed", 11)
    label({"bad-refund-0": "genuine"}, reviewer="bo")
    assert (listed()[0][2], library.show("bad-refund-0").assessment.review.verdict) == (12, "unsure")


def test_importing_a_file_again_does_not_undo_a_later_correction():
    label({"ok-0": "pass"}, name="first.csv")
    label({"ok-0": "genuine"}, name="second.csv")
    assert library.import_labels("first.csv") == []
    assert library.show("ok-0").assessment.review.verdict == "genuine"


def test_a_label_cannot_be_changed():
    label({"ok-0": "pass"})
    with closing(sqlite3.connect(STORE)) as database, pytest.raises(sqlite3.IntegrityError):
        database.execute("UPDATE labels SET verdict = 'genuine'")


def test_reviewers_who_save_at_once_lose_nothing():
    verdicts = {each["id"]: {"verdict": "genuine", "mode": "Shared"} for each in mixed(clean=10)}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: label(verdicts, name, f"{name}.csv"), "abcd"))
    found = library.survey()
    assert {len(trace.review.labels) for trace in found.traces} == {4}
    assert [(mode.runs, len(mode.history)) for mode in found.modes if mode.slug == "shared"] == [(30, 1)]


def test_labels_teach_the_risk_of_other_runs_and_never_a_runs_own():
    runs = [lookup(n, id=f"m{n}", model="ab"[n % 2]) for n in range(120)]
    scan(runs)
    before = {trace.id: trace.risk for trace in library.survey().traces}
    label({f"m{n}": "pass" if n % 2 else "genuine" for n in range(60)})
    after = {trace.id: trace for trace in library.survey().traces}
    assert abs(before["m100"] - before["m101"]) < 0.05
    assert after["m100"].risk > after["m101"].risk + 0.4
    assert (after["m100"].risk_calibrated, after["m0"].outcome) == (True, None)
    label({"m0": "pass"})
    assert library.show("m0").assessment.risk == after["m0"].risk


def test_agreement_gives_kappa_disagreements_and_each_checks_precision(misstep):
    ana = {f"bad-refund-{n}": {"verdict": "genuine", "step": 3 - n % 2} for n in range(4)} | {"bad-refund-4": "pass"}
    label(ana | {f"ok-{n}": "pass" for n in range(3)})
    label({"bad-refund-0": "genuine", "bad-refund-1": "pass", "ok-0": "pass", "ok-1": "pass", "ok-2": "unsure"}, "bo")
    report = library.compare_judges()
    assert [(each.judge, each.other, each.runs, each.kappa) for each in report.reviewers] == [
        ("person:ana", "person:bo", 4, 0.5)
    ]
    assert [(each.trace, each.tied) for each in report.disagreements] == [("bad-refund-1", True)]
    check = next(each for each in report.precisions if each.by == library.show("bad-refund-5").assessment.diagnosis.by)
    assert (check.flagged, check.failed, check.same_step, check.steps_named) == (4, 3, 2, 3)
    assert "ana: failed, bo: pass" in misstep("agreement").stdout


def test_a_judge_is_not_shown_what_people_said(script, asked):
    scan([false_refund(id="read")])
    label({"read": {"verdict": "genuine", "step": 1, "note": "A reviewer's private remark."}})
    library.judge_traces("read", model=script(lambda _: {}))
    assert asked
    assert "private remark" not in str(asked)


def test_a_pass_lapses_when_the_run_grows():
    whole = false_refund(id="growing")
    scan([whole | {"messages": whole["messages"][:2], "open": True}])
    label({"growing": "pass"})
    scan([whole])
    assert (library.show("growing").assessment.review, library.show("growing").assessment.modes) == (None, [REFUND])


def test_names_that_differ_in_case_are_one_and_those_that_differ_in_a_sign_are_two(listed):
    label(
        {"ok-0": {"verdict": "genuine", "mode": "C++ error"}, "ok-1": {"verdict": "genuine", "mode": "C# error"}}, "Al"
    )
    assert len(listed()) == 4
    assert [(each.reviewer, each.revises) for each in label({"ok-0": "pass"}, "al", "other.csv")] == [("Al", True)]
    with pytest.raises(library.MisstepError, match="already has that title"):
        library.decide_modes("rename", REFUND, title="c# Error")


def test_a_step_that_came_with_a_pass_is_no_root_step_to_agree_with():
    for reviewer, verdict, step in (("ana", "failed", 1), ("bo", "failed", 1), ("cy", "pass", 3)):
        label({"bad-refund-0": {"verdict": verdict, "step": step}}, reviewer)
    assert {(each.steps_named, each.same_step) for each in library.compare_judges().precisions} == {(1, 0)}
