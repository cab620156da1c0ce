import json

import pytest

from tests.platforms.coval import METRIC, WORKSPACE, conversation, name_of
from tests.platforms.server import acted_then_dropped, status
from tests.shop import cancellation

PUSH = ["push", "coval", "--reviewer", "ana@example.com", "--metric", METRIC]


@pytest.fixture
def picks(coval, misstep, rows, monkeypatch):
    """The ids of a sample, in its shuffled order."""
    misstep("pull", "coval", "--simulated")
    monkeypatch.delenv("COVAL_WORKSPACE_ID")
    coval.seen.clear()
    return [row["trace"] for row in sorted(rows("sample", "-n", "4"), key=lambda row: row["position"])]


def test_without_yes_the_request_is_only_printed(coval, picks, misstep, monkeypatch):
    monkeypatch.delenv("COVAL_API_KEY")
    done = misstep(*PUSH, "--name", "March")
    assert not coval.seen and "Nothing was sent" in done.stdout and WORKSPACE in done.stdout
    assert "cannot turn blind review on" in done.stderr
    assert json.loads(done.stdout[done.stdout.index("{") : done.stdout.index("}") + 1]) == {
        "display_name": "March",
        "linked_simulation_ids": picks,
        "linked_metric_ids": [METRIC],
        "assignees": ["ana@example.com"],
        "project_type": "PROJECT_INDIVIDUAL",
        "notifications": False,
    }


def test_what_was_printed_is_sent_once_and_read_back(coval, picks, misstep, rows):
    (planned,), (made,) = rows(*PUSH), rows(*PUSH, "--yes")
    assert (made["sent"], made["id"], made["differences"]) == (True, "P0", [])
    assert [each.body for each in coval.seen if each.command != "GET"] == [planned["request"]]
    assert coval.seen[-1].route == "/v1/review-projects/P0" and coval.projects[0]["notifications"] is False
    assert "already has the project P0" in misstep(*PUSH, "--yes").stdout
    assert "assignees lacks bo@example.com" in misstep(*PUSH, "--reviewer", "bo@example.com", "--yes", code=2).stderr
    assert len(coval.projects) == 1


def test_notifications_collaboration_and_user_ids_are_had_on_request(coval, picks, rows):
    asked = ["--reviewer", "0" * 26, "--metric", METRIC, "--notify", "--collaborative", "--yes"]
    assert rows("push", "coval", *asked)[0]["differences"] == []
    assert (coval.projects[0]["notifications"], coval.projects[0]["project_type"]) == (True, "PROJECT_COLLABORATIVE")


def test_every_difference_is_shown(coval, picks, misstep):
    people = ["Ana@example.com", "owner@example.com"]
    coval.overrides = {"notifications": True, "linked_simulation_ids": picks[:0:-1], "assignees": people}
    assert misstep(*PUSH, "--yes").stdout.splitlines()[-3:] == [
        f"  linked_simulation_ids lacks {picks[0]}",
        "  assignees also has owner@example.com",
        "  notifications is true, and not false",
    ]


@pytest.mark.parametrize("fault", [acted_then_dropped, status(503), status(429)])
def test_creating_is_never_retried_and_a_rerun_makes_no_twin(coval, picks, misstep, fault):
    coval.fail("^POST", fault, times=1)
    assert "may have been created" in misstep(*PUSH, "--yes", code=2).stderr
    assert len(coval.asked("^POST")) == 1
    misstep(*PUSH, "--yes")
    assert len(coval.projects) == 1


def test_a_write_follows_no_redirect(coval, picks, bystander, misstep):
    coval.fail("^POST", status(307, Location=bystander.url))
    assert "redirects" in misstep(*PUSH, "--yes", code=2).stderr and not bystander.seen


def test_a_project_that_cannot_be_read_back_is_still_named(coval, picks, misstep):
    coval.fail("review-projects/P0", status(500))
    assert "is there, as P0" in misstep(*PUSH, "--yes", code=2).stderr


def test_what_cannot_be_one_project_is_refused(coval, picks, misstep, save):
    def refusal(*arguments):
        return misstep(*arguments, "--yes", code=2).stderr

    assert "--reviewer" in refusal("push", "coval", "--metric", METRIC)
    assert "--metric" in refusal(*PUSH[:4])
    assert "once for each person" in refusal(*PUSH, "--reviewer", "bo@example.com,cy@example.com")
    assert f"from the workspace {WORKSPACE}" in refusal(*PUSH, "--workspace", "other")
    assert "no sample 9" in refusal(*PUSH, "--sample", "9")
    misstep("scan", save(cancellation(1)))
    misstep("sample")
    assert "t1-0, in sample 2, is not a stored conversation of Coval's" in refusal(*PUSH)
    assert not coval.seen


def test_reviews_in_coval_give_the_samples_rate(coval, misstep, rows):
    coval.conversations["simulated"] = [conversation(number) for number in range(28)]
    misstep("pull", "coval", "--simulated")
    drawn = {row["trace"] for row in rows("sample", "-n", "8", "--random-only")}
    assert "misstep push coval --sample 1" in misstep("sample", "-n", "8", "--random-only").stdout
    picked, others = ([n for n in range(28) if (name_of(n) in drawn) == wanted] for wanted in (True, False))
    for number in others[:12]:
        coval.annotate(number, "bo", "NO")
    for number in picked[:6]:
        coval.annotate(number, "ana", "NO" if number in picked[:2] else "YES")
    misstep("pull", "coval", "--simulated", "--label", f"{METRIC}:NO=genuine", "--label", f"{METRIC}:YES=pass")
    (profile,) = rows("profile")
    assert (profile["failure_rate"]["basis"], profile["failures"], profile["effective_n"]) == ("sample", 2, 6)
    assert profile["unfinished"]
