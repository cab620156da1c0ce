import copy
import json

import pytest

import misstep as library
from tests.platforms.braintrust import EXPERIMENT, ORG, PROJECT, trace
from tests.platforms.server import acted_then_dropped, expired, status

PULL = ["pull", "braintrust", "--project", "Shop & co"]
PUSH = ["push", "braintrust", "cases", "--project", "Shop & co"]


@pytest.fixture
def cases(braintrust, misstep, rows):
    misstep(*PULL)
    return rows("freeze", "--proposed", "--to", "cases")


def dataset_of(braintrust):
    return braintrust.rows[braintrust.datasets[-1]["id"]]


def test_logs_are_pulled_without_the_scorers_spans(braintrust, rows):
    (mode,) = rows(*PULL, "--score", "correct")
    assert (sorted(mode["traces"]), mode["of"], mode["graded"]["fail"]) == (["t0", "t3", "t6"], 7, 3)
    assert [message.role for message in library.show("t1").trace.messages] == ["user", "assistant", "tool", "assistant"]


@pytest.mark.parametrize("named", [["--experiment", EXPERIMENT], ["--project", "Shop & co", "--experiment", "v2"]])
def test_an_experiment_is_pulled_by_id_or_by_name(braintrust, misstep, rows, named):
    misstep("pull", "braintrust", *named)
    assert sorted(run["id"] for run in rows("traces")) == ["t20", "t21"]
    assert library.show("t21").trace.metadata["braintrust_span"]["object_id"] == EXPERIMENT


def test_a_name_must_mean_one_thing(braintrust, misstep):
    assert "no project named Shed" in misstep("pull", "braintrust", "--project", "Shed", code=2).stderr
    assert "name a --project" in misstep("pull", "braintrust", code=2).stderr
    braintrust.projects.append(braintrust.projects[0] | {"id": ORG})
    assert f"Give the id of one: {PROJECT}, {ORG}" in misstep(*PULL, code=2).stderr
    braintrust.rows[ORG] = []
    assert "there is nothing in" in misstep("pull", "braintrust", "--project", ORG, code=2).stderr


def outdated():
    return trace(5)[0] | {"_xact_id": "999", "error": "an error that was since cleared"}


def test_the_first_of_a_repeated_row_is_kept_across_a_resume(braintrust, misstep, home):
    braintrust.rows[PROJECT].append(outdated())
    braintrust.fail("cursor", expired, times=1)
    misstep(*PULL, "--to", "out", code=2)
    misstep(*PULL, "--to", "out")
    assert library.show("t5").trace.error is None
    assert not any("since cleared" in file.read_text() for file in (home / "out").iterdir())


def test_the_reader_keeps_the_first_too():
    (read,) = library.convert([*trace(5), outdated()])
    assert read.error is None


@pytest.mark.parametrize(("limit", "is_limited"), [(3, True), (4, True), (7, False)])
def test_a_limit_counts_whole_traces(braintrust, misstep, rows, limit, is_limited):
    misstep(*PULL, "--limit", limit)
    assert sorted((run["id"], run["steps"]) for run in rows("traces")) == [(f"t{n}", 4) for n in range(7 - limit, 7)]
    assert ("limited to the newest" in " ".join(rows("profile")[0]["notes"])) == is_limited


def test_a_finished_pull_starts_again_from_the_newest(braintrust, misstep, rows, home):
    misstep(*PULL, "--to", "out")
    braintrust.rows[PROJECT] = trace(8)
    misstep(*PULL, "--to", "out")
    assert len(rows("traces")) == 8 and len(list((home / "out").glob("page*"))) == 1


def test_an_expired_cursor_has_a_way_out(braintrust, misstep, rows):
    braintrust.fail("cursor", expired, times=1)
    misstep(*PULL, code=2)
    braintrust.fail("cursor", status(400), times=1)
    assert "--refresh starts again" in misstep(*PULL, code=2).stderr
    misstep(*PULL, "--refresh")
    assert len(rows("traces")) == 7 and len(braintrust.asked('fetch {"limit":100}')) == 2


def test_cases_go_to_a_dataset_once_with_their_origin(braintrust, cases, misstep):
    logs = copy.deepcopy(braintrust.rows[PROJECT])
    braintrust.fail("/insert", acted_then_dropped, times=1)
    for _ in range(2):
        assert "to the dataset misstep-regressions" in misstep(*PUSH).stdout
    assert cases and [row["id"] for row in dataset_of(braintrust)] == [case["id"] for case in cases]
    assert len(braintrust.datasets) == 1 and braintrust.rows[PROJECT] == logs
    for row in dataset_of(braintrust):
        about = row["metadata"]
        assert about["source"].startswith("discovery-") and about["silent"] and about["root_module"] and about["mode"]
        assert (row["origin"]["object_type"], row["origin"]["object_id"]) == ("project_logs", PROJECT)
        assert row["origin"]["id"] == f"row{about['frozen_from_trace'][1:]}-0"


def test_many_cases_go_in_batches_masked_and_with_no_store(braintrust, misstep, save):
    messages = [{"role": "user", "content": "I am ana@example.com, password: 'hunter2'"}]
    case = {"input": {"messages": messages}, "expected": {"all": [{"must": "call", "tool": "log_in"}]}}
    save(*(case | {"id": f"c{number}"} for number in range(130)), name="cases/login.jsonl")
    assert "130 cases to the dataset misstep-regressions, 0 linked" in misstep(*PUSH, "--redact").stdout
    assert [len(each.body["events"]) for each in braintrust.asked("/insert")] == [100, 30]
    assert not braintrust.asked("hunter2|ana@")


def test_someone_elses_dataset_is_left_alone(braintrust, cases, misstep):
    golden = braintrust.dataset(project_id=PROJECT, name="golden")["id"]
    misstep(*PUSH, "--dataset", "golden")
    braintrust.rows[golden] = [dataset_of(braintrust)[0] | {"id": "theirs", "tags": None}]
    assert "holds other rows" in misstep(*PUSH, "--dataset", "golden", code=2).stderr
    assert len(dataset_of(braintrust)) == 1


def test_a_dry_run_sends_nothing_and_needs_no_key(braintrust, cases, rows, monkeypatch):
    monkeypatch.delenv("BRAINTRUST_API_KEY")
    braintrust.seen.clear()
    planned = rows(*PUSH, "--write-modes", "--dry-run")
    assert [(len(each["rows"]), each["sent"]) for each in planned] == [(len(cases), False), (7, False)]
    assert not braintrust.seen


def test_modes_are_written_under_misstep_s_own_key_and_can_be_taken_back(braintrust, misstep, rows):
    (mode,) = rows(*PULL)
    before = copy.deepcopy(braintrust.rows[PROJECT])

    def written():
        misstep("push", "braintrust", "--write-modes")
        now = copy.deepcopy(braintrust.rows[PROJECT])
        notes = {row["root_span_id"]: row["metadata"].pop("misstep") for row in now if not row["span_parents"]}
        assert now == before
        return notes

    notes = written()
    assert {name: note["suspected_mode"] for name, note in notes.items()} == {
        f"t{number}": None if number % 3 else mode["slug"] for number in range(7)
    }
    misstep(*PULL)
    assert "suspected" not in json.dumps(library.show("t3").trace.metadata)
    misstep("modes", "reject", mode["slug"])
    assert written()["t3"] == notes["t1"]


def test_modes_go_only_to_the_runs_in_scope_and_to_where_they_came_from(braintrust, misstep):
    misstep(*PULL)
    misstep("pull", "braintrust", "--experiment", "v2", "--tag", "v2")
    assert "2 spans in the experiment" in misstep("push", "braintrust", "--write-modes", "--tag", "v2").stdout
    assert [each.route for each in braintrust.asked("/insert")] == [f"/v1/experiment/{EXPERIMENT}/insert"]


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ([], "name a folder of cases"),
        (["cases"], "need a --project"),
        (["nowhere", "--project", "p"], "no case in nowhere"),
        (["cases", "--project", "p", "--mode", "m"], "narrows only --write-modes"),
        (["--write-modes"], "no run in scope came from a Braintrust span"),
    ],
)
def test_a_push_with_nothing_to_send_says_why(braintrust, shop, misstep, arguments, why):
    assert why in misstep("push", "braintrust", *arguments, code=2).stderr
    assert not braintrust.seen
