"""A fault of timing is a mode, and explains nothing else."""

from tests.voice.spoken import ASK, HELLO, answered, spoken

SLOW = [spoken(HELLO, ASK, answered(11.5), id=name) for name in "ab"]


def test_a_slow_reply_does_not_explain_a_failed_run(misstep, save, rows):
    printed = misstep("scan", save(*(each | {"outcome": "fail"} for each in SLOW))).stdout
    assert "2 failed and unexplained" in printed
    assert {(each["diagnosis"]["kind"], *each["modes"]) for each in rows("traces")} == {
        ("likely_root", "slow-response")
    }


def test_a_changed_limit_is_applied_by_the_next_scan(misstep, save, rows, home):
    assert len(rows("scan", save(*SLOW))) == 1
    (home / "misstep.toml").write_text("[voice]\nslow_response = 4")
    assert rows("scan", "runs.jsonl") == []


def test_it_is_neither_frozen_as_a_case_nor_proved(misstep, save):
    misstep("scan", save(*SLOW))
    assert "no sound" in misstep("freeze", "slow-response", "--to", "cases", "--verbose").output
    assert (
        "no sound" in misstep("prove", "slow-response", "--target", "python:misstep.demo.agent:faulty", code=2).stderr
    )
