"""Apply the user's options to the traces that were read."""

import heapq
from collections.abc import Callable, Iterable, Iterator

from misstep.core.problem import Problem
from misstep.core.trace import Trace, conversation_digest, digest
from misstep.formats.grading import with_scores_applied
from misstep.formats.matching import with_outcome_table
from misstep.formats.options import ReadOptions
from misstep.formats.sessions import joined_by_session, noting_sessions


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
