"""Give traces their outcomes from a score."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from misstep.core.errors import InputError
from misstep.core.trace import Trace
from misstep.formats.cells import read_number
from misstep.formats.notices import FULL_MARKS, ScoreNotes, some
from misstep.formats.options import ReadOptions


class UnscoredError(InputError):
    """No run has the score that was asked for. That is known only after the last."""


def with_scores_applied(traces: Iterable[Trace], options: ReadOptions, tell: Callable[[str], None]) -> Iterator[Trace]:
    """Unasked, no score becomes an outcome: a 0 for toxicity is no failure."""
    is_asked = options.score is not None or options.pass_at is not None
    notes, seen = ScoreNotes(FULL_MARKS if options.pass_at is None else options.pass_at), Counter[str]()
    for trace in traces:
        if is_asked:
            _grade(trace, options, notes)
            seen.update(trace.scores.keys())
        else:
            notes.see(trace, has_its_own_outcome=not options.outcomes)
        yield trace
    if is_asked and notes.runs and not notes.used:
        found = f"The scores are {some(seen)}." if seen else "They have none."
        raise UnscoredError(f"no run has {f'the score {options.score}' if options.score else 'a score'}. {found}")
    for notice in notes.notices():
        tell(notice)


def _grade(trace: Trace, options: ReadOptions, notes: ScoreNotes) -> None:
    notes.runs += 1
    if options.score and options.score not in trace.scores:
        trace.scores = trace.scores | _number_beside(trace, options.score)
    trace.outcome = None
    if not trace.invalid and (name := _chosen_score(trace, options)):
        trace.outcome = "pass" if trace.scores[name] >= notes.pass_at else "fail"
        notes.use(name)


def _number_beside(trace: Trace, name: str) -> dict[str, float]:
    """A column or key that was not taken for a score until the user named it."""
    places = (trace.metadata, *(message.metadata for message in reversed(trace.messages)))
    number = next((read_number(place[name]) for place in places if name in place), None)
    return {} if number is None else {name: number}


def _chosen_score(trace: Trace, options: ReadOptions) -> str | None:
    if options.score is not None:
        return options.score if options.score in trace.scores else None
    if len(trace.scores) > 1:
        raise InputError(f"the runs have several scores ({some(trace.scores)}). Name one with --score.")
    return next(iter(trace.scores), None)
