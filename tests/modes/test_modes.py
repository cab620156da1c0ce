import random

import pytest

from misstep import scan
from misstep.demo.runner import record_runs
from tests.builder import broken_promise, false_refund, good_refund, run, say, use, user
from tests.checks.twins import TWINS

FALSE_REFUND = "success-claimed-after-issue_refund-failed"


def slugs(modes):
    return [mode.slug for mode in modes]


def test_runs_with_one_cause_make_one_mode_in_the_agents_own_terms():
    found = scan(
        [*(false_refund(f"A-100{n}", id=f"bad{n}") for n in range(4)), good_refund(id="good"), broken_promise()]
    )
    (mode,) = found.modes
    assert (mode.slug, mode.title) == (FALSE_REFUND, "Claims success after issue_refund failed")
    assert (mode.runs, mode.of, mode.severity, mode.silent, mode.status) == (4, 6, "high", True, "proposed")
    assert (len(mode.evidence), mode.counterexample.trace) == (3, "good")
    assert slugs(found.one_offs) == ["ended-on-a-promise"]
    assert [trace.modes for trace in found.traces] == [[FALSE_REFUND]] * 4 + [[], []]


def test_one_habit_on_several_tools_is_one_mode():
    def gives_up(tool):
        return run(user("Find the budget notes."), use(tool, [], query="budget notes"), say("I couldn't find them."))

    (mode,) = scan([gives_up("search_mail"), gives_up("search_files")]).modes
    assert mode.title.endswith("search_files and search_mail")


def test_a_critical_one_off_is_a_mode():
    paid_twice = next(twins.failing for twins in TWINS if twins.kind == "done_twice")
    assert [(mode.runs, mode.severity) for mode in scan(paid_twice).modes] == [(1, "critical")]


def test_faults_of_the_test_are_kept_apart():
    found = scan([run(user("Hello?"), id="a", outcome="fail"), run(id="b")])
    assert (found.modes, found.unexplained, found.traces[0].modes) == ([], [], [])
    assert [(fault.runs, fault.side) for fault in found.test_faults] == [(2, "grader")]


def test_unexplained_failures_and_grader_misses_are_listed():
    found = scan(
        [
            good_refund(id="a", outcome="fail"),
            false_refund(id="b", outcome="pass"),
            false_refund(id="c", outcome="fail"),
        ]
    )
    assert (found.unexplained, found.grader_misses) == (["a"], ["b"])
    assert found.modes[0].counterexample is None


@pytest.mark.parametrize(
    ("tasks", "clean_tasks", "expected"), [("aabb", "c", "deterministic"), ("aab", "a", "flaky"), ("ab", "c", "once")]
)
def test_reproducibility_across_siblings(tasks, clean_tasks, expected):
    runs = [false_refund(task=task) for task in tasks] + [good_refund(task=task) for task in clean_tasks]
    assert scan(runs).modes[0].reproducibility == expected


def test_a_sibling_is_the_preferred_counterexample():
    runs = [
        false_refund(task="t"),
        false_refund(task="t"),
        good_refund(id="other", outcome="pass"),
        good_refund(id="same", task="t"),
    ]
    assert scan(runs).modes[0].counterexample.trace == "same"


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_input_changes_nothing(seed):
    runs = [*record_runs(), *(twins.failing for twins in TWINS)]
    assert scan(random.Random(seed).sample(runs, len(runs))) == scan(runs)


def test_a_run_keeps_its_slug_as_traces_are_added():
    runs = list(record_runs())
    early, late = ({t.id: t.modes for t in scan(part, store="s.db").traces if t.modes} for part in (runs[:50], runs))
    assert early
    assert early.items() <= late.items()


def test_a_known_mode_seen_once_in_a_new_batch_is_no_one_off():
    scan([false_refund(id="a"), false_refund(id="b")], store="s.db")
    assert [(mode.runs, mode.of) for mode in scan(false_refund(id="c"), store="s.db").modes] == [(1, 1)]


def test_a_tool_name_cannot_put_a_path_or_a_space_in_a_slug():
    def missing(name):
        return run(user("Go."), use(name, "Error: unknown tool"), say("Sorry."))

    found = slugs(scan([missing("../a b"), missing("../a;b")]).one_offs)
    assert len(set(found)) == 2
    assert all(slug.replace("-", "_").isidentifier() for slug in found)


def test_the_example_shows_its_seeded_faults_and_the_mended_agent_only_the_outage():
    assert set(slugs(scan(record_runs()).modes)) == {
        FALSE_REFUND,
        "cancel_order-without-approval",
        "get_order-result-damaged",
        "issue_refund-made-twice",
        "one-page-of-list_orders-taken-as-all",
        "quit-after-empty-search",
        "track_parcel-unavailable",
    }
    mended = scan(record_runs(mended=True))
    assert (slugs(mended.modes), mended.one_offs, mended.unexplained) == (["track_parcel-unavailable"], [], [])
    assert all(trace.synthetic for trace in mended.traces)
