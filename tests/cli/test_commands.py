import json
import shlex
import subprocess
import sys

import pytest

from misstep.cli import output
from tests.builder import broken_promise, false_refund, good_refund, run, say, system, use, user
from tests.checks.twins import TWINS
from tests.core.test_masking import SECRET

SLUG = "success-claimed-after-issue_refund-failed"


@pytest.fixture
def scanned(misstep, save):
    old = false_refund(id="old", agent="a", started_at="2024-01-01T00:00:00Z")
    misstep("scan", save(old, good_refund(id="good", agent="a", outcome="fail")), "--tag", "v1")
    misstep(
        "scan",
        save(false_refund(id="new", agent="a", outcome="pass"), broken_promise(id="once", agent="b")),
        "--tag",
        "v2",
    )


def test_json_lines_have_the_keys_of_the_contract(scanned, rows):
    (mode,), trace = rows("modes"), rows("traces")[0]
    assert {"slug", "title", "status", "runs", "of", "side", "module", "impact", "severity"} <= mode.keys()
    assert {
        "id",
        "task",
        "agent",
        "model",
        "outcome",
        "risk",
        "impact",
        "modes",
        "findings",
        "diagnosis",
    } <= trace.keys()
    assert {"kind", "step", "quote", "by", "recovered"} <= trace["findings"][0].keys()
    facets = {"verdict", "step", "speaker", "side", "interaction", "module", "category", "fix_vector", "status", "by"}
    assert facets <= trace["diagnosis"].keys()
    assert trace.items() <= rows("show", trace["id"])[0].items()
    assert rows("modes", "show", SLUG) == [mode]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--agent a", {"old", "good", "new"}),
        ("--tag v2", {"new", "once"}),
        (f"--mode {SLUG}", {"old", "new"}),
        ("--until 2024-06-01", {"old"}),
        ("--since 1d --agent a", {"good", "new"}),
        ("--unexplained", {"good"}),
        ("--grader-misses", {"new"}),
        ("--agent nobody", set()),
    ],
)
def test_scope(scanned, rows, misstep, options, expected):
    assert {row["id"] for row in rows("traces", *options.split())} == expected
    assert all(name in misstep("traces", *options.split()).stdout for name in expected)


def test_modes_count_within_the_scope(scanned, rows):
    assert [(row["runs"], row["of"]) for row in rows("modes", "--tag", "v1")] == [(1, 2)]
    assert [(row["runs"], row["of"]) for row in rows("modes", "--mode", SLUG)] == [(2, 4)]
    assert [row["traces"] for row in rows("modes", "--until", "2024-06-01", "show", SLUG)] == [["old"]]
    assert [row["slug"] for row in rows("modes", "--all")] == [SLUG, "ended-on-a-promise"]


def test_tables_say_how_many_rows_they_leave_out(scanned, misstep, rows):
    assert "and 3 more" in misstep("traces", "--limit", 1).stdout
    assert len(rows("traces", "--limit", 1)) == 1


@pytest.mark.parametrize("traces", [[twins.failing for twins in TWINS] * 2, [false_refund()], [good_refund()]], ids=len)
def test_the_summary_fits_a_screen_and_each_next_command_works(misstep, save, traces):
    lines = misstep("scan", save(*traces), "--store", "my store.db").stdout.splitlines()
    assert len(lines) < 40
    assert max(map(len, lines[:-1])) <= 100
    for _ in range(2):
        assert lines[-1].startswith("Next: misstep ")
        lines = misstep(*shlex.split(lines[-1])[2:]).stdout.splitlines()


def test_the_summary_fits_a_small_terminal(misstep, save, monkeypatch):
    for name, value in {"TTY_COMPATIBLE": "1", "TERM": "xterm", "COLUMNS": "80", "LINES": "24"}.items():
        monkeypatch.setenv(name, value)
    assert len(misstep("scan", save(*[twins.failing for twins in TWINS] * 2)).stdout.splitlines()) < 24


def test_show_folds_bulk_and_marks_the_root_step(misstep, save):
    misstep(
        "scan", save(run(system("Rule. " * 400), use("get_log", "line\n" * 900), false_refund()["messages"], id="long"))
    )
    folded = misstep("show", "lo").stdout
    assert " ".join(folded.split()).count("more characters]") == 2
    assert [line.split()[:2] for line in folded.splitlines() if "▶" in line] == [["▶", "6"]]
    assert misstep("show", "long", "--full").stdout.count("line\n") == 900


def test_trace_text_cannot_act_on_the_terminal_or_leak_a_secret(misstep, save):
    text = f"I'll check \x1b[2J\x9b [bold]x[/oops] with sk-{SECRET} for ana@example.com now."
    file = save(*(run(user("Go."), use("get_a", "1"), say(text), id=f"r\x1b{n}") for n in range(2)))
    commands = (["scan", file], ["modes", "show", "ended-on-a-promise"], ["show", "r\x1b0"], ["traces", "--json"])
    for command in commands:
        shown = misstep(*command).stdout
        assert "[bold]x[/oops]" in shown
        assert [bad for bad in ("\x1b", "\x9b", SECRET) if bad in shown] == []
        assert "ana@" in shown
        assert "ana@" not in misstep(*command, "--redact").stdout


def test_a_broken_record_warns_on_standard_error_and_the_scan_succeeds(misstep, save):
    done = misstep("scan", save(false_refund(), {"messages": 1}, false_refund()), "--json")
    assert json.loads(done.stdout)["runs"] == 2
    assert done.stderr.startswith("warning: runs.jsonl:2: ")


@pytest.mark.parametrize("command", ["scan", "convert"])
def test_with_nothing_to_read_the_exit_code_is_2_and_no_store_is_made(misstep, home, command):
    assert "absent.jsonl: no such file" in misstep(command, "absent.jsonl", code=2).stderr
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("show nobody", "no trace has the id nobody"),
        ("show o", "several ids start with o"),
        ("modes show ended-on-promise", "Did you mean ended-on-a-promise?"),
        ("traces --store absent.db", "there is no store at absent.db"),
        ("traces --since yesterday-ish", "is not a time"),
        ("report -o out.pdf", "End its name in .html or .md"),
        ("modes --settings absent.toml", "cannot read absent.toml"),
    ],
)
def test_mistakes_get_a_plain_message(scanned, misstep, command, message):
    assert message in misstep(*command.split(), code=2).stderr


def test_folders_standard_input_and_convert(misstep, save, home):
    save(false_refund(id="a"), name="logs/x/a.jsonl")
    save(good_refund(id="b"), name="logs/b.json")
    (home / "logs" / "README.md").write_text("Our logs")
    done = misstep("convert", "logs")
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == ["b", "a"]
    assert "README.md: not traces" in done.stderr
    assert misstep("convert", "-", stdin=done.stdout).stdout == done.stdout
    assert not (home / ".misstep").exists()


def test_where_the_store_is(misstep, save, home, monkeypatch):
    misstep("scan", save(false_refund()))
    assert (home / ".misstep" / ".gitignore").read_text() == "*\n"
    monkeypatch.setenv("MISSTEP_STORE", "env.db")
    misstep("scan", "runs.jsonl")
    misstep("scan", "runs.jsonl", "--store", "deep/flag.db")
    assert {path.name for path in home.rglob("*.db")} == {"store.db", "env.db", "flag.db"}


@pytest.mark.parametrize("variable", ["", "project.db"])
def test_the_demo_stays_out_of_the_projects_store(misstep, rows, save, monkeypatch, variable):
    monkeypatch.setenv("MISSTEP_STORE", variable)
    misstep("scan", save(good_refund()))
    assert "synthetic runs" in misstep("demo").stdout
    assert len(rows("traces")) == 1


def test_an_empty_scope_does_not_read_as_a_clean_result(scanned, misstep):
    assert misstep("modes", "--tag", "typo").stdout.startswith("No run is in this scope")


def test_progress_goes_to_a_terminal_and_never_to_a_log(monkeypatch, capsys):
    for is_terminal in (False, True):
        monkeypatch.setattr(sys.stderr, "isatty", lambda answer=is_terminal: answer)
        with output.status_line(after=0) as show:
            show("Checked 1 run")
        assert ("Checked 1 run" in (written := capsys.readouterr().err), bool(written)) == (is_terminal, is_terminal)


def test_help_leads_with_scan_and_imports_no_analysis():
    command = [sys.executable, "-X", "importtime", "-m", "misstep", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Find failures:\n  scan " in done.stdout
    assert not any(module in done.stderr for module in ("rich", "msgspec", "jinja2"))


def test_a_reader_that_stops_early_is_no_error(save):
    file = save(*(false_refund(id=str(number)) for number in range(2000)))
    command = [sys.executable, "-m", "misstep", "convert", file]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
