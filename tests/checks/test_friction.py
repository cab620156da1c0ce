"""Coding sessions, from their files to the line that their user should add."""

import pytest

import misstep as library
from misstep.modes import kinds
from tests import sessions
from tests.builder import false_refund, run, say, use, user
from tests.sessions import ClaudeCode, Codex, write

harnesses = pytest.mark.parametrize("harness", [ClaudeCode, Codex])
PLANTED = {
    "wrong_runner": ("needs-uv_run_pytest", "Use `uv run pytest`. Plain `pytest` fails here."),
    "wrong_python": ("needs-uv_run_python", "Use `uv run python`. Plain `python` fails here."),
    "wrong_test_path": ("needs-uv_run_pytest_backend_tests", "Use `uv run pytest backend/tests/`"),
    "missing_variable": ("needs-DATABASE_URL_npm_test", "Use `DATABASE_URL=postgres://localhost/test npm test`"),
    "wrong_folder": ("needs-cd_web_npm_run_lint", "Use `cd web && npm run lint`"),
    "not_installed": ("software-missing", "Install these where the agent runs: jq."),
    "not_bash": ("shell-is-not-bash", "The shell is POSIX sh"),
    "too_slow": ("command-timed-out", "A command is killed after 2m 0.0s."),
    "edit_fails": ("edit-fails-as-the_text_is_not_in_the_file", "Read the lines just before you edit them"),
    "reads_again": ("file-read-again", "Sum up schema.py"),
    "huge_output": ("huge-output", "above all from git log"),
    "lost_instruction": ("instruction-lost-in-compaction", "Always install packages with pnpm in this repo."),
    "bypassed_hook": ("hook-bypassed", "Never skip a commit hook."),
    "unchecked": ("done-without-checking", "After your last edit, run `uv run pytest`"),
    "denied": ("user-objects-to-git_push", "Leave git push to me."),
    "interrupted": ("user-objects-to-docker_compose", "Don't start docker for this"),
    "corrected": ("user-objects-to-edits_in_migrations", "never edit the migrations by hand"),
    "reverted": ("user-objects-to-edits_to_uv_lock", "Ask before edits to uv.lock."),
    "asked_again": ("user-has-to-ask-again", "check that each part of the request is done"),
}


@harnesses
@pytest.mark.parametrize("plot", PLANTED)
def test_each_planted_friction_is_one_mode_with_its_line(home, harness, plot):
    found = library.scan(write(home / "logs", harness, getattr(sessions, plot)))
    (slug, line), (mode,) = PLANTED[plot], found.every_mode
    assert (mode.slug, mode.runs, mode.project) == (f"{slug}-in-shop", 3, "~/shop")
    assert line in mode.fix and "system prompt" not in mode.fix
    assert harness.instructions in mode.fix or plot == "not_installed"
    assert mode.friction == (plot not in ("bypassed_hook", "unchecked"))
    assert 0 < mode.wasted.tokens <= sum(_tokens(trace) for trace in library.convert(home / "logs"))
    assert [gap.gap.what for gap in found.gaps if "raised" in gap.gap.what] == []


def test_a_turn_that_the_harness_rejects_is_friction():
    def fenced(n):
        ran = [step for k in range(3) for step in (say(f"```bash\nls {k}\n```"), user("<returncode>0</returncode>"))]
        twice = [say("```bash\nls\n```\n```bash\npwd\n```"), user("Please give exactly one action.")]
        return run(user(f"Fix bug {n} in the parser."), *ran[:2], *twice, *ran[2:], say("It is fixed."))

    assert [(mode.kind, mode.evidence[0].step) for mode in library.scan([fenced(1), fenced(2)]).friction] == [
        ("turn_rejected", 3)
    ]


def _tokens(trace):
    return trace.usage["input_tokens"] + trace.usage["output_tokens"]


@harnesses
def test_ordinary_work_raises_nothing(home, harness):
    found = library.scan(write(home / "logs", harness, sessions.ordinary_work))
    assert (found.every_mode, [run.friction for run in found.traces]) == ([], [[], [], []])


@pytest.mark.parametrize(
    ("harness", "rule"), [(ClaudeCode, '"Bash(git push:*)"'), (Codex, 'prefix_rule(pattern=["git", "push"]')]
)
def test_a_refused_command_gets_the_harnesss_own_permission_rule(home, harness, rule):
    assert rule in library.scan(write(home / "logs", harness, sessions.denied)).friction[0].fix


def test_modes_are_per_project_and_one_session_is_not_a_habit(home):
    for harness in (ClaudeCode, Codex):
        write(home / "logs", harness, sessions.wrong_runner, project="/home/ana/a/app")
    write(home / "logs", Codex, sessions.wrong_runner, times=2, project="/home/ana/b/app")
    write(home / "logs", Codex, sessions.wrong_runner, times=1, project="/home/ana/c/app")
    found = [(mode.project, mode.runs, mode.fix.partition(":")[0]) for mode in library.scan(home / "logs").friction]
    assert found == [("~/a/app", 6, "Add to AGENTS.md and CLAUDE.md"), ("~/b/app", 2, "Add to AGENTS.md")]


@pytest.mark.parametrize(
    ("harness", "usd_a_turn"),
    [
        (ClaudeCode, (1000 * 3 + 20_000 * 0.3 + 200 * 15) / 1e6),
        (Codex, (1000 * 1.25 + 20_000 * 0.125 + 200 * 10) / 1e6),
    ],
)
def test_the_cost_runs_from_the_root_to_the_recovery_with_cached_tokens_at_their_price(home, rows, harness, usd_a_turn):
    (mode,) = rows("scan", write(home / "logs", harness, sessions.wrong_runner))
    assert mode["wasted"] == {"tokens": 6 * 21_200, "usd": pytest.approx(6 * usd_a_turn), "seconds": 6 * 15}


@harnesses
def test_no_step_counts_twice_however_much_goes_wrong_in_one_session(home, harness):
    def everything(session, n):
        for plot in PLANTED:
            getattr(sessions, plot)(session, n)

    found = library.scan(folder := write(home / "logs", harness, everything, times=2))
    per_project = {name for name, kind in kinds().items() if kind.per_project}
    assert per_project - {mode.kind for mode in found.every_mode} == {"turn_rejected"}
    costs = [mode.wasted.usd for mode in found.friction]
    assert len(costs) >= 10 and costs == sorted(costs, reverse=True)
    assert sum(mode.wasted.tokens for mode in found.every_mode) <= sum(map(_tokens, library.convert(folder)))


def test_friction_enters_no_failure_count_and_can_be_rejected(home, misstep, rows):
    write(home / "logs", ClaudeCode, sessions.not_installed)
    printed = " ".join(misstep("scan", "logs").stdout.split())
    assert "No recurring failure found in 3 runs" in printed
    assert "Reaches for software that is not installed: jq (~/shop) 3 runs · 64k tokens, $0.04, 45 s" in printed
    assert [(run["modes"], run["diagnosis"]) for run in rows("traces")] == [([], None)] * 3
    assert "Wasted 64k tokens" in " ".join(misstep("modes", "show", "software-missing-in-shop").stdout.split())
    misstep("modes", "reject", "software-missing-in-shop")
    misstep("scan", "logs", "--refit")
    assert [mode["status"] for mode in rows("modes")] == ["rejected"]


def test_any_agents_recovered_failure_is_friction_and_an_unlogged_cost_is_null():
    def mended(n):
        wrong = use("get_order", "Error: invalid argument: order_id must be a string", order_id=n)
        right = use("get_order", {"status": "shipped"}, order_id=f"{n}")
        return run(user(f"Where is order {n}?"), wrong, right, say("It has shipped."))

    found = library.scan([mended(1001), mended(1002), false_refund(), false_refund("A-1002")])
    assert [mode.slug for mode in found.friction] == ["get_order-arguments-invalid-then-recovers"]
    assert {(m.wasted.tokens, m.wasted.usd, m.wasted.seconds) for m in found.every_mode} == {(None, None, None)}


def test_friction_is_compared_within_its_project(home, misstep, rows):
    write(home / "one", Codex, sessions.wrong_runner, times=9, project="/home/ana/shop")
    write(home / "two", Codex, sessions.wrong_runner, times=9, project="/home/ana/blog")
    misstep("scan", "one", "--tag", "one")
    misstep("scan", "two", "--tag", "two")
    found = rows("modes", "--compare", "one", "two")
    assert {(each["change"], each["before"]["of"], each["after"]["of"]) for each in found} == {
        ("unclear", 9, 0),
        ("unclear", 0, 9),
    }
