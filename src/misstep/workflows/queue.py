"""What a reviewer is shown next."""

from collections import defaultdict
from typing import Literal, NamedTuple

from misstep.core.errors import StoreError
from misstep.core.label import Label
from misstep.core.sample import Draw
from misstep.core.scope import Scope
from misstep.store import TraceStore

Round = Literal["first", "second", "disputed"]
"""Runs that nobody has labelled, those that only others have, or those on which reviewers disagree."""


class Queue(NamedTuple):
    draw: Draw | None
    traces: list[str]
    waiting: list[str]
    """For this reviewer, in this round."""
    second_opinions: int

    def after(self, trace: str | None) -> str | None:
        """The next that waits, going round to those that were skipped."""
        place = self.traces.index(trace) + 1 if trace in self.traces else 0
        waiting = set(self.waiting)
        return next((name for name in (*self.traces[place:], *self.traces[:place]) if name in waiting), None)


def queue_for(held: TraceStore, reviewer: str, sample: int | None, which: Round) -> Queue:
    """Of the sample with that number, or else of the latest."""
    labels: dict[str, dict[str, Label]] = defaultdict(dict)
    for label in held.people.current():
        labels[label.trace][label.reviewer] = label
    if which == "disputed":
        disputed = sorted(run.id for run in held.summaries.ranked(Scope(), "disputed"))
        return Queue(None, disputed, disputed, 0)
    draws = [draw for draw in held.samples.all() if sample in (None, draw.number)]
    if not draws:
        if sample is not None:
            raise StoreError(f"there is no sample {sample}.")
        return Queue(None, [], [], 0)
    picked = [pick.trace for pick in draws[-1].picks]
    held_ids = held.lengths(picked)
    traces = [name for name in picked if name in held_ids]
    second = [name for name in traces if labels[name] and reviewer not in labels[name]]
    waiting = second if which == "second" else [name for name in traces if not labels[name]]
    return Queue(draws[-1], traces, waiting, len(second))
