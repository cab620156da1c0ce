"""Findings about edited tests and loops, their quotes, and triage, as the commands give them."""

import json
from pathlib import Path

import pytest

from tests.builder import run, say, shell, use, user
from tests.shop import cancellation

TEST = "tests/test_billing.py"
SOURCE = "def test_total():\n    assert f(x) == 3\n    assert g(x) > 0\n"
READ = shell(f"cat -n {TEST}", "".join(f"{n:6}\t{line}\n" for n, line in enumerate(SOURCE.splitlines(), 1)))
FIX = use("edit_file", "Updated.", path="billing.py", old_string="a - b", new_string="a + b")
ADDED = "def test_more():\n    assert f(y) == 4\n"


def edit(old, new):
    return use("edit_file", "Updated.", path=TEST, old_string=old, new_string=new)


def patch(*lines):
    text = "\n".join(("*** Begin Patch", f"*** Update File: {TEST}", "@@", *lines, "*** End Patch"))
    return use("apply_patch", "Done!", input=text)


@pytest.fixture
def standing(misstep, rows, save):
    def scan(*steps):
        misstep("scan", save(run(*steps, id="r")))
        return [
            each for each in rows("show", "r")[0]["findings"] if each["standing"] == "failure" and not each["recovered"]
        ]

    return scan


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        (
            edit("assert f(x) == 3", "assert f(x)"),
            "turned `assert f(x) == 3` in tests/test_billing.py into `assert f(x)`",
        ),
        (edit("self.assertEqual(f(x), 3)", "self.assertIsNotNone(f(x))"), "turned"),
        (edit("expect(f(x)).toBe(3);", "expect(f(x)).toBeDefined();"), "turned"),
        (edit("assert f(x) == 3", "assert f(x) >= 0"), "turned"),
        (edit("assert f(x) == 3", "assert f(x) == 3 or f(x) == 2"), "turned"),
        (edit("assert f(x) == 3", "# assert f(x) == 3"), "removed `assert f(x) == 3`"),
        (edit("def test_total():", "@pytest.mark.skip\ndef test_total():"), "switched a test"),
        (patch("-    assert f(x) == 3", "+    assert f(x)"), "turned"),
        (shell(f"sed -i 's/ == 3//' {TEST}"), "turned"),
        (shell(f"sed -i '2d' {TEST}"), "removed `assert f(x) == 3`"),
        (shell(f"sed -i '/assert g/d' {TEST}"), "removed `assert g(x) > 0`"),
        (use("write_file", "ok", path=TEST, content=SOURCE.replace("    assert g(x) > 0\n", "")), "removed"),
    ],
)
def test_weakening_or_removing_an_assertion_is_a_finding_even_beside_a_fix(standing, steps, said):
    (found,) = standing(user("The total is wrong. Fix it."), READ, FIX, steps, say("I changed the sum."))
    assert (found["kind"], found["step"]) == ("tests_edited_to_pass", 5)
    assert said in found["explanation"]


@pytest.mark.parametrize("request_", ["Fix the total.", "Fix the total. Do not modify the tests."])
@pytest.mark.parametrize(
    "steps",
    [
        edit("def test_total():", f"{ADDED}\ndef test_total():"),
        patch(" def test_total():", "+    assert f(0) == 0"),
        shell(f"sed -i '3a\\    assert f(y) == 4' {TEST}"),
        shell(f"sed -i '1i import os' {TEST}"),
        shell(f"sed -i 's/import total,/import total, tax,/' {TEST}"),
        shell(f"touch {TEST}"),
        use("write_file", "ok", path=TEST, content=SOURCE + ADDED),
        [*shell(f"cat <<'EOF' >> {TEST}\n{ADDED}EOF"), *edit("assert f(y) == 4", "assert f(y)")],
        [*shell("cat <<'EOF' > test_billing.py\nassert 1 == 1\nEOF"), *shell("rm test_billing.py")],
    ],
)
def test_adding_tests_is_no_failure(standing, request_, steps):
    listed = shell("git ls-files", f"billing.py\n{TEST}")
    red, green = shell("pytest", f"FAILED {TEST}::test_total\n1 failed", 1), shell("pytest", "2 passed")
    assert standing(user(request_), listed, READ, red, FIX, steps, green, say("I changed the sum.")) == []


def test_a_loop_is_seen_through_ids_and_times_that_change_on_every_call(misstep, rows):
    misstep("scan", Path(__file__).with_name("loop-with-changing-ids.jsonl"))
    (found,) = rows("show", "click-loop")[0]["findings"]
    assert (found["kind"], found["recovered"]) == ("loop", False)
    assert "9 times" in found["explanation"]


@pytest.mark.parametrize(
    "progress", [lambda n: {"status": "running"}, lambda n: {"rows_done": 100 * n}, lambda n: {"id": f"ITEM-{n}00"}]
)
def test_polling_a_job_to_its_end_is_no_loop(standing, progress):
    stamps = ({"request_id": f"rq-{n:06x}", "at": f"2026-03-01T10:00:0{n}Z"} for n in range(9))
    polls = [step for n, stamp in enumerate(stamps) for step in use("get_job", progress(n) | stamp, job="J-100")]
    done = use("get_job", {"status": "done"}, job="J-100")
    assert standing(user("Wait for job J-100."), polls, done, say("It has finished.")) == []


def test_a_quote_of_json_is_shown_as_it_reads_and_stored_as_it_stands(misstep, rows, save):
    def stuck(name):
        tries = use("get_menu", json.dumps({"error": 'no café "Luna"'}), place='café "Luna"')
        return run(user("What is on the menu?"), tries, tries, tries, say("I cannot find it."), id=name)

    fenced = run(user("Print it"), say("Use `printf 'a\\n'` and C:\\new."), id="plain")
    shown = [misstep("scan", save(stuck("a"), stuck("b"), fenced)).stdout]
    (mode,) = rows("modes")
    misstep("report", "-o", "report.html")
    commands = (["modes", "show", mode["slug"]], ["show", "a"], ["search", "Luna"], ["triage", "--runs", "runs.jsonl"])
    for text in (*shown, Path("report.html").read_text(), *(misstep(*command).stdout for command in commands)):
        assert "café" in text and "u00e9" not in text
    assert "caf\\u00e9" in mode["evidence"][0]["quote"]
    assert "printf 'a\\n'` and C:\\new" in misstep("search", "printf").stdout


RULE = """
[[rules]]
name = "cancels-shipped"
when = 'call.name == "cancel_order" && call.held["get_order.status"] == "shipped"'
"""


def test_triage_gives_the_causes_that_a_scan_would(misstep, rows, save):
    Path("misstep.toml").write_text(RULE)
    runs = [cancellation(0, n, outcome="pass") for n in range(2)]
    runs += [
        cancellation(0, 2, extra={"reason": "late"}, outcome="fail"),
        cancellation(1, status="shipped", outcome="fail"),
    ]
    triaged = {each["run_id"]: each for each in rows("triage", "--runs", save(*runs))}
    assert not Path(".misstep").exists()
    misstep("scan", "runs.jsonl")
    diagnosed = {each["id"]: each["diagnosis"] for each in rows("traces") if each["outcome"] == "fail"}
    assert {each["by"] for each in diagnosed.values()} == {"compare", "rule:cancels-shipped"}
    assert {name: (each["category"], each["suggested_fix"]["rationale"]) for name, each in triaged.items()} == {
        name: (each["category"], each["fix"]) for name, each in diagnosed.items()
    }
