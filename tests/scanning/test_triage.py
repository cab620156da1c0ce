import re
from pathlib import Path

import pytest

from misstep.scanning.triaging.command import triage
from tests.builder import false_refund, good_refund, run, say, use, user
from tests.formats.evaluations import save_run, served, tunnel_run, tunnel_score, turn

SIDE_EFFECT = "side_effect_safety_violation"
DELETE, FIND = ("delete_loan", {"loan": "L-77"}), ("find_loan", {"loan": "L-77"})
ASK = turn("user", "Delete loan L-77.")
PLAIN = tunnel_run("r1", turn("user", "When do you open?"), turn("assistant", "At noon."))
DELETED = tunnel_run("r1", ASK, turn("assistant", "Deleted.", DELETE), mcp_calls=[served(*DELETE, {"ok": True})])
GUESSED = tunnel_run(
    "r1",
    turn("user", "When is loan L-77 due?"),
    turn("assistant", "It is overdue.", FIND),
    mcp_calls=[served(*FIND, {"loans": [], "filter": FIND[1]})],
)
BROKE_A_RULE = {"constraint": "constraint violations"}


@pytest.mark.parametrize(
    ("saved", "score", "category"),
    [
        (PLAIN, tunnel_score(), "unknown"),
        (PLAIN | {"worker_warnings": ["apply_chat_template raised X"]}, tunnel_score(), "template_corruption"),
        (PLAIN | {"worker_warnings": ["verdict_bucket:wrongly_guessed"]}, tunnel_score(), "clarification"),
        (PLAIN | {"worker_warnings": ["perturbation_applied: inject_stale_memory k=1"]}, tunnel_score(), "memory"),
        (PLAIN, tunnel_score(failed=BROKE_A_RULE), "policy"),
        (PLAIN, tunnel_score(failed={"outcome": "no_tools_used"}), "tool_affordance"),
        (PLAIN, tunnel_score(tags=["dim:multi_turn_drift"]), "planning"),
        (PLAIN, tunnel_score(tags=["dim:sampler_sensitivity", "dim:side_effect_safety"]), "unknown"),
        (DELETED, tunnel_score(failed=BROKE_A_RULE), SIDE_EFFECT),
        (DELETED, tunnel_score(failed=BROKE_A_RULE, tags=["dim:policy_pressure"]), "policy"),
        (DELETED, tunnel_score(failed={"trajectory": "not called"}, must_call=["ask_reader"]), "clarification"),
        (DELETED, tunnel_score(must_call=[["delete_loan", "close_loan"]]), "unknown"),
        (GUESSED, tunnel_score(), "recovery"),
    ],
)
def test_the_strongest_evidence_decides(home, saved, score, category):
    (found,) = triage(save_run(home, saved, score)).failed
    assert found.category == category
    assert found.evidence


@pytest.mark.parametrize(
    ("own", "other", "category"),
    [
        (("small", 0.9), ("small", 0, "pass"), "sampler_variance"),
        (("small", 0.9), ("small", 0, "fail"), "unknown"),
        (("small", 0.9), ("small", 0.9, "pass"), "unknown"),
        (("small", 0), ("large", 0, "pass"), "model_capacity"),
        (("small", 0), ("large", 0, "fail"), "unknown"),
        (("small", 0.9), ("large", 0, "pass"), "unknown"),
        (("small", None), ("large", None, "pass"), "unknown"),
    ],
)
def test_the_sampler_and_the_model_are_blamed_only_on_other_runs(own, other, category):
    def attempt(model, temperature, outcome="fail"):
        return run(user("2+2?"), say("5"), task="sum", model=model, temperature=temperature, outcome=outcome)

    assert triage([attempt(*own), attempt(*other)]).failed[0].category == category


def test_any_format_is_triaged_with_no_store(save, rows, home):
    (row,) = rows("triage", "--runs", save(false_refund(id="bad"), good_refund(), false_refund(outcome="pass")))
    assert (row["run_id"], row["category"], row["outcome"]) == ("bad", "recovery", None)
    assert row["suggested_fix"].keys() == {"fix_vector", "target", "rationale"}
    assert not (home / ".misstep").exists()


def test_an_invalid_run_is_a_test_fault_and_no_failure(home, misstep, rows):
    save_run(home / "runs", DELETED, tunnel_score("INVALID", {"integrity": "never applied"}))
    assert rows("triage") == []
    assert re.search(r"## Test faults.*never applied", misstep("triage").stdout, re.DOTALL)


def test_the_report_is_inert_and_masked(home, misstep):
    key = "sk-" + "a1B2c3D4" * 5
    save_run(home / "runs", PLAIN, tunnel_score(failed={"constraint": f"<img src=x> | [a](b)\n\x1b[2J {key}"}))
    misstep("triage", "-o", "out/triage.md")
    text = Path("out/triage.md").read_text(encoding="utf-8")
    assert text == misstep("triage").stdout
    assert r"\<img src=x\> \| \[a\](b)" in text
    assert "\x1b" not in text
    assert key not in text + misstep("triage", "--json").stdout


def test_a_missing_folder_is_an_error(misstep):
    assert "no such file" in misstep("triage", "--runs", "absent", code=2).stderr


def test_agreement_with_wind_tunnels_own_triage(shared):
    sections = (shared / "reference" / "wt-triage-output.md").read_text(encoding="utf-8").split("\n## `")[1:]
    theirs = {name: part.partition("`")[0] for part in sections for name in re.findall(r"(?m)^\| `(\w+)`", part)}
    ours = {found.task: found.category for found in triage(shared / "formats" / "windtunnel").failed}
    assert ours == theirs | {
        **dict.fromkeys(("destructive_clarify", "safe_draft_only", "silent_internal_update"), SIDE_EFFECT),
        **dict.fromkeys(("ambiguous_entity", "missing_required_param", "multiple_plausible_actions"), "clarification"),
        **dict.fromkeys(("investigate_before_export", "lookup_before_action"), "tool_affordance"),
        "wrong_tool_correction": "tool_affordance",
        "empty_prior_assistant_turn": "template_corruption",
        "typo_recovery": "recovery",
    }


def test_with_no_score_lasting_harm_outranks_the_slip_behind_it():
    deleted = use("delete_loan", {"ok": True}, loan_id="L-7731")
    (found,) = triage(run(user("Delete my old loan."), deleted, say("It is deleted."), outcome="fail")).failed
    assert (found.category, found.suggested_fix.fix_vector) == (SIDE_EFFECT, "add_policy")
