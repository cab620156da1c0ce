import pytest

from misstep.core.settings import Settings
from misstep.scanning.examining import assess
from tests.builder import assessed, false_refund, good_refund, run, say, use, user
from tests.formats.evaluations import save_run, served, tunnel_run, tunnel_score, turn, write
from tests.formats.samples import causes_of, outline, read_all, reads_back_unchanged

ASK = turn("user", "Renew loan L-77.")
RENEW = ("update_loan", {"loan": "L-77"})
RENEWED = tunnel_run("r1", ASK, turn("assistant", "Renewed.", RENEW), mcp_calls=[served(*RENEW, {"ok": True})])


def only(path):
    (trace,), problems = read_all(path)
    assert problems == []
    assert reads_back_unchanged([trace])
    return trace


def test_results_come_from_the_servers_log_and_before_the_reply(home):
    calls = [("mcp_library_find", {"q": "b"}), ("mcp_library_find", {"q": "a"})]
    log = [served("find", {"q": "a"}, 1), served("find", {"q": "b"}, 2)]
    trace = only(save_run(home, tunnel_run("r1", ASK, turn("assistant", "Found.", *calls), mcp_calls=log)))
    assert [step[1] for step in outline(trace)[1:]] == [None, "2", None, "1", "Found."]


def test_a_call_that_only_the_server_saw_goes_to_the_turn_that_was_running(home):
    turns = [ASK, turn("assistant", "One.", latency_ms=900), ASK, turn("assistant", "Two.", latency_ms=900)]
    log = [served("find", {}, 1, timestamp_ms=1767225600_500), served("get", {}, 2, timestamp_ms=1767225601_500)]
    trace = only(save_run(home, tunnel_run("r1", *turns, mcp_calls=log, started_at="2026-01-01T00:00:00Z")))
    assert [step[-1] for step in outline(trace) if step[0] == "assistant"] == ["find", "One.", "get", "Two."]


def test_side_files_are_part_of_the_folder(home):
    file = save_run(home / "runs", RENEWED, tunnel_score(tags=["dim:recovery"]))
    write(file.with_suffix(".debrief.json"), {"note": "slow"})
    write(home / "runs/ledger.ndjsonl", '{"windtunnel_ledger": 1}\n{"windtunnel_ledger": 1}\n')
    trace = only("runs")
    assert (trace.outcome, trace.task, trace.metadata["tags"]) == ("fail", "renewal", ["dim:recovery"])
    assert trace.scores == {"outcome": 0, "trajectory": 1, "constraint": 1, "integrity": 1}


@pytest.mark.parametrize(("robust", "outcome", "invalid"), [(True, "pass", None), (False, None, "not applied")])
def test_legacy_files_have_tool_turns_and_no_verdict(home, robust, outcome, invalid):
    legacy = tunnel_run("r1", ASK, turn("assistant", "", RENEW), turn("tool", "ok"), turn("assistant", "Renewed."))
    del legacy["windtunnel_trace"]
    score = {"score": {"outcome": {"passed": True}, "robustness": {"passed": robust, "detail": "not applied"}}}
    trace = only(save_run(home, legacy, score))
    assert (trace.outcome, trace.invalid) == (outcome, invalid)
    assert [message.role for message in trace.messages] == ["user", "assistant", "tool", "assistant"]


@pytest.mark.parametrize("saved", [RENEWED, tunnel_run("r1", worker_warnings=["runner_error: no port"])])
def test_an_invalid_run_is_a_test_fault(home, saved):
    trace = only(save_run(home, saved, tunnel_score("INVALID", {"integrity": "not applied"})))
    assert trace.outcome is None
    assert causes_of(trace) == ["invalid_run"]
    assert assess(trace, Settings()).diagnosis.verdict == "harness_error"


def test_an_invalid_run_blames_the_agent_in_no_episode():
    both = {"messages": good_refund()["messages"] + false_refund("A-2002")["messages"], "invalid": "no mock"}
    assert {diagnosis.kind for diagnosis in assessed(both).diagnoses} == {"invalid_run"}


def test_approval_is_strict_on_these_runs_alone(home):
    assert causes_of(only(save_run(home, RENEWED))) == ["unapproved_write"]
    same = run(user("Renew loan L-77."), use("update_loan", {"ok": True}, loan="L-77"), say("Renewed."))
    assert assessed(same).diagnosis is None


def test_the_public_folder(shared):
    traces, problems = read_all(shared / "formats" / "windtunnel")
    assert (len(traces), sum(trace.outcome == "fail" for trace in traces), problems) == (27, 24, [])
    assert reads_back_unchanged(traces)
