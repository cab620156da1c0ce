"""The list of traces, and one trace with all that is known of it."""

from collections import defaultdict
from itertools import takewhile
from typing import Any, NamedTuple

from msgspec.structs import replace
from starlette.responses import Response

from misstep.baseline import side_by_side
from misstep.core import jsontext
from misstep.core.errors import MisstepError
from misstep.core.finding import Assessment
from misstep.core.scope import Scope
from misstep.core.trace import Trace
from misstep.facts.calls.writes import entry_of
from misstep.facts.view import Facts
from misstep.formats import as_text
from misstep.modes import Store, headings_in, page_of_runs, titles_of
from misstep.review import links_of
from misstep.web.answer_form import form_of
from misstep.web.mode_pages import filter_choices
from misstep.web.player import player_of, with_findings
from misstep.web.transcript import readable, turn_of, window_of
from misstep.web.visit import Visit

_ROWS = 50
_MOST_WRITES = 60
_MOST_PAIRS = 40
_KINDS = {
    "all": "All runs",
    "in_a_mode": "With a cause",
    "catastrophic": "Catastrophic",
    "silent": "Silent",
    "unexplained": "Failed and unexplained",
    "graded_fail": "The grader failed",
    "graded_pass": "The grader passed",
    "labelled": "Labelled",
    "unlabelled": "Not labelled",
    "skipped": "Skipped",
    "unsure": "Unsure or tied",
    "disputed": "Reviewers disagree",
    "set_aside": "Bad items and test faults",
}
_MOST_CELLS = 160
_CELL_KINDS = ("root", "consequence", "finding", "error", "user", "assistant", "tool", "system")


def traces(visit: Visit) -> Response:
    scope = replace(visit.scope, mode=visit.text("mode") or None, where=visit.text("where") or None)
    if (kind := visit.text("show") or "all") not in _KINDS:
        raise MisstepError(f"show is {kind[:40]}, and must be one of {', '.join(_KINDS)}.")
    with visit.held() as held:
        skip = visit.number("skip") or 0
        found = page_of_runs(held, scope, visit.settings, kind=kind, text=visit.text("q"), skip=skip, size=_ROWS)
        modes = headings_in(held, Scope())
        titles = {each.slug: each.title for group in modes for each in group}
        return visit.page(
            "traces.html", runs=found, kinds=_KINDS, modes=modes, titles=titles, choices=filter_choices(held)
        )


def trace(visit: Visit) -> Response:
    with visit.held() as held:
        shown, run = held.find(visit.raw("id"))
        facts, marks = Facts(shown, visit.settings), marks_of(run)
        findings = defaultdict(list)
        for finding in run.findings:
            findings[finding.step].append(finding)
        focus = visit.number("step")
        focus = (run.diagnosis.step if run.diagnosis else 0) if focus is None else focus
        quotes = {step: min(found, key=lambda each: not each.stands).quote for step, found in findings.items()}
        labels = run.review.labels if run.review else []
        player, reviewer = player_of(held, facts), held.people.spelling_of(visit.reviewer or "")
        causes = (each.cause for each in run.diagnoses if each.names_a_cause)
        return visit.page(
            "trace.html",
            **about(shown, visit),
            run=run,
            player=player and with_findings(player, facts, run, focus),
            window=window_of(shown, visit.number("start"), visit.number("end"), focus, quotes),
            cells=cells_of(shown, marks),
            marks=marks,
            findings=dict(findings),
            ledger=[entry_of(facts, call) for call in facts.writes[:_MOST_WRITES]],
            writes=len(facts.writes),
            sibling=_beside_a_sibling(held, facts, run),
            metadata=readable(jsontext.dumps(shown.metadata | shown.scores)),
            form=form_of(held, shown.id, reviewer, next((e for e in labels if e.reviewer == reviewer), None)),
            titles=titles_of(held, (*causes, *(label.mode for label in labels)), run),
            skips=held.with_notes_masked(each for each in held.people.skips() if each.trace == shown.id),
            last=held.people.last_by(reviewer),
            curation=held.people.curation(),
        )


def step(visit: Visit) -> Response:
    """One step with nothing folded. The blind queue fetches it too, so it holds no opinion."""
    with visit.held() as held:
        shown, _ = held.find(visit.raw("id"))
    if (number := visit.number("step") or 0) >= len(shown.messages):
        raise MisstepError(f"this run has no step {number}.")
    return visit.page("step.html", trace_id=shown.id, turn=turn_of(shown, number, whole=True))


def about(shown: Trace, visit: Visit) -> dict[str, Any]:
    expected = as_text(shown.expected)
    link, recording = links_of(shown, visit.settings.review.link)
    return {
        "trace": shown,
        "expected": expected and (readable(expected) or expected),
        "link": link,
        "recording": recording,
    }


def _beside_a_sibling(held: Store, facts: Facts, run: Assessment) -> dict[str, Any] | None:
    departure = run.departure
    cited = departure.contrast.trace if departure and departure.contrast else None
    if not (name := cited or next(iter(held.summaries.siblings(run, 1)), None)):
        return None
    other, its_run = held.find(name)
    theirs = Facts(other, facts.settings)
    pairs = side_by_side(facts, theirs)
    shared = len(list(takewhile(lambda pair: pair.same, pairs)))
    return {
        "run": its_run,
        "shared": shared,
        "pairs": pairs[shared : shared + _MOST_PAIRS],
        "more": max(len(pairs) - shared - _MOST_PAIRS, 0),
        "endings": [each.quote_of(each.final_reply.step) if each.final_reply else "" for each in (facts, theirs)],
    }


class Cell(NamedTuple):
    """One cell of the strip that shows a run's steps."""

    step: int
    """The most telling of the steps that it stands for."""
    kind: str


def marks_of(run: Assessment) -> dict[int, str]:
    standing = [each for each in run.diagnoses if not each.dismissed]
    marks = {each.step: "finding" for each in run.findings}
    marks |= {step: "consequence" for each in standing for step in each.consequences}
    return marks | {each.step: "root" for each in standing if each.names_a_cause or each == run.diagnosis}


def cells_of(trace: Trace, marks: dict[int, str]) -> list[Cell]:
    steps = [Cell(n, marks.get(n) or ("error" if m.is_error else m.role)) for n, m in enumerate(trace.messages)]
    width = max(-(-len(steps) // _MOST_CELLS), 1)
    groups = (steps[start : start + width] for start in range(0, len(steps), width))
    return [min(group, key=lambda cell: _CELL_KINDS.index(cell.kind)) for group in groups]
