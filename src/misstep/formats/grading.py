"""Give traces their outcomes, from a separate table or from a score."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from misstep.core.errors import InputError
from misstep.core.mode import Problem
from misstep.core.trace import Trace
from misstep.formats.cells import read_number
from misstep.formats.options import ReadOptions
from misstep.formats.outcomes import read_outcomes

_FULL_MARKS = 1.0
_NAMES_SHOWN = 6


def with_outcome_table(
    traces: Iterable[Trace], options: ReadOptions, report: Callable[[Problem], None]
) -> Iterator[Trace]:
    assert options.outcomes
    rows = read_outcomes(options.outcomes, options)
    unused = dict.fromkeys(rows)
    for trace in traces:
        # A data frame writes whole numbers as 1.0 once its column has a blank.
        name = next(
            (name for name in (trace.id, trace.source_id, trace.session, f"{trace.id}.0") if name in rows), None
        )
        if name is not None:
            unused.pop(name, None)
            trace.scores = trace.scores | rows[name].scores
            trace.outcome = None if trace.invalid else rows[name].outcome or trace.outcome
        yield trace
    if unused:
        report(Problem(options.outcomes, None, f"{len(unused)} of its {len(rows)} ids match no run: {_some(unused)}"))


class ScoreNotes:
    """What to tell the user of the scores that did or did not give the outcomes."""

    def __init__(self, pass_at: float = _FULL_MARKS) -> None:
        self.pass_at, self.runs = pass_at, 0
        self.used, self._unused = Counter[str](), Counter[str]()

    def see(self, trace: Trace, *, has_its_own_outcome: bool = True) -> None:
        """A run for which no score was asked for."""
        self.runs += 1
        if trace.invalid or not trace.scores:
            return
        if trace.outcome is None:
            self._unused.update(trace.scores.keys())
        elif has_its_own_outcome and list(trace.scores.values()) == [trace.outcome == "pass"]:
            self.used.update(trace.scores.keys())

    def notices(self) -> list[str]:
        unused = (
            f"Some runs have scores ({_some(self._unused)}) and no outcome. Choose one with --score NAME --pass-at X."
        )
        return [
            f"Outcomes of {count:,} of {self.runs:,} runs follow the score {name}: {self.pass_at:g} or more passes."
            for name, count in self.used.items()
        ] + [unused] * bool(self._unused)


def with_scores_applied(traces: Iterable[Trace], options: ReadOptions, tell: Callable[[str], None]) -> Iterator[Trace]:
    """Unasked, no score becomes an outcome: a 0 for toxicity is no failure."""
    is_asked = options.score is not None or options.pass_at is not None
    notes, seen = ScoreNotes(_FULL_MARKS if options.pass_at is None else options.pass_at), Counter[str]()
    for trace in traces:
        if is_asked:
            _grade(trace, options, notes)
            seen.update(trace.scores.keys())
        else:
            notes.see(trace, has_its_own_outcome=not options.outcomes)
        yield trace
    if is_asked and notes.runs and not notes.used:
        found = f"The scores are {_some(seen)}." if seen else "They have none."
        raise InputError(f"no run has {f'the score {options.score}' if options.score else 'a score'}. {found}")
    for notice in notes.notices():
        tell(notice)


def _grade(trace: Trace, options: ReadOptions, notes: ScoreNotes) -> None:
    notes.runs += 1
    if options.score and options.score not in trace.scores:
        trace.scores = trace.scores | _number_beside(trace, options.score)
    trace.outcome = None
    if not trace.invalid and (name := _chosen_score(trace, options)):
        trace.outcome = "pass" if trace.scores[name] >= notes.pass_at else "fail"
        notes.used[name] += 1


def _number_beside(trace: Trace, name: str) -> dict[str, float]:
    """A column or key that was not taken for a score until the user named it."""
    places = (trace.metadata, *(message.metadata for message in reversed(trace.messages)))
    number = next((read_number(place[name]) for place in places if name in place), None)
    return {} if number is None else {name: number}


def _chosen_score(trace: Trace, options: ReadOptions) -> str | None:
    if options.score is not None:
        return options.score if options.score in trace.scores else None
    if len(trace.scores) > 1:
        raise InputError(f"the runs have several scores ({_some(trace.scores)}). Name one with --score.")
    return next(iter(trace.scores), None)


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:_NAMES_SHOWN]) + ", …" * (len(listed) > _NAMES_SHOWN)
