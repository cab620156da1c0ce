"""Read an input and apply the user's options to it: outcomes, sessions, a sample and scores."""

import heapq
from collections.abc import Callable, Iterable, Iterator

from misstep.core.errors import InputError
from misstep.core.problem import Problem
from misstep.core.trace import Trace, conversation_digest, digest
from misstep.formats.grading import with_scores_applied
from misstep.formats.options import ReadOptions
from misstep.formats.outcome_matching import with_outcome_table
from misstep.formats.reading import Input, read_traces
from misstep.formats.sessions import joined_by_session, noting_sessions

_PROBLEMS_NAMED = 5


def convert(
    traces: Input,
    *,
    options: ReadOptions | None = None,
    on_problem: Callable[[Problem], None] | None = None,
    on_notice: Callable[[str], None] | None = None,
) -> Iterator[Trace]:
    """Read files, folders or lists of messages as native traces, one at a time.

    What cannot be read goes to `on_problem`, and the rest is still read. With no `on_problem`, or with strict options,
    it raises InputError once the rest has been given, so that nothing is lost unnoticed. So does input with no trace
    at all. `on_notice` hears of the choices that were made, such as which score gave the outcomes.
    """
    options = options or ReadOptions()
    warn = None if options.strict else on_problem
    held: list[Problem] = []
    started = False

    def report(problem: Problem) -> None:
        # Until a trace turns up, a problem may yet be the reason that there are none.
        if started and warn:
            warn(problem)
        else:
            held.append(problem)

    for trace in selected(read_traces(traces, report, options), options, report, on_notice or (lambda _: None)):
        started = True
        while warn and held:
            warn(held.pop(0))
        yield trace
    if held or not started:
        raise unreadable(held, any_read=started)


def unreadable(problems: list[Problem], *, any_read: bool) -> InputError:
    outcome = "some of the input could not be read" if any_read else "no traces could be read"
    lines = [f"\n  {problem}" for problem in problems[:_PROBLEMS_NAMED]]
    if len(problems) > _PROBLEMS_NAMED:
        lines.append(f"\n  and {len(problems) - _PROBLEMS_NAMED} more")
    return InputError(f"{outcome}:{''.join(lines)}" if problems else f"{outcome}: the input is empty")


def selected(
    traces: Iterable[Trace], options: ReadOptions, report: Callable[[Problem], None], tell: Callable[[str], None]
) -> Iterator[Trace]:
    if options.outcomes:
        traces = with_outcome_table(traces, options, report)
    traces = joined_by_session(traces) if options.join_sessions else noting_sessions(traces, tell)
    if options.sample is not None:
        traces = _sampled(traces, options.sample, options.seed, tell)
    return with_scores_applied(traces, options, tell)


def _sampled(traces: Iterable[Trace], size: int, seed: int, tell: Callable[[str], None]) -> Iterator[Trace]:
    """The runs with the lowest hashes: uniform, the same in any order of input, and part of any larger sample."""
    total = 0

    def rank(trace: Trace) -> str:
        nonlocal total
        total += 1
        return digest(seed, trace.id, conversation_digest(trace.messages))

    yield from (chosen := heapq.nsmallest(size, traces, key=rank))
    tell(f"These are {len(chosen):,} of {total:,} runs, drawn at random with the seed {seed}.")
