"""What a reviewer is shown next."""

from collections import defaultdict
from typing import Literal, NamedTuple

from misstep.core.errors import StoreError
from misstep.core.label import Label, Skip
from misstep.core.scope import Scope
from misstep.modes import Store
from misstep.review.sampling.tables import SampleStore

Round = Literal["first", "second", "disputed"]
"""Runs that nobody has labelled, those that only others have, or those on which reviewers disagree."""


class Queue(NamedTuple):
    sample: int | None
    traces: list[str]
    waiting: list[str]
    """For this reviewer, in this round."""
    skipped: list[Skip]
    """Those of the waiting that this reviewer has passed over. They come up again only when asked for."""
    second_opinions: int
    next: str | None


def queue_for(held: Store, reviewer: str, sample: int | None, which: Round, after: str = "") -> Queue:
    """Of the sample with that number, or else of the latest. `after` is the run that was just answered or skipped."""
    labels: dict[str, dict[str, Label]] = defaultdict(dict)
    for label in held.people.current():
        labels[label.trace][label.reviewer] = label
    if which == "disputed":
        disputed = sorted(run.id for run in held.summaries.ranked(Scope(), "disputed"))
        # One that is still disputed after an answer must not come round again.
        return Queue(None, disputed, disputed, [], 0, next((name for name in disputed if name > after), None))
    draws = [draw for draw in SampleStore(held).all() if sample in (None, draw.number)]
    if not draws:
        if sample is not None:
            raise StoreError(f"there is no sample {sample}.")
        return Queue(None, [], [], [], 0, None)
    picked = [pick.trace for pick in draws[-1].picks]
    held_ids = held.lengths(picked)
    traces = [name for name in picked if name in held_ids]
    second = [name for name in traces if labels[name] and reviewer not in labels[name]]
    waiting = second if which == "second" else [name for name in traces if not labels[name]]
    skips = {each.trace: each for each in held.people.skips() if each.reviewer == reviewer}
    skipped = held.with_notes_masked(skips[name] for name in waiting if name in skips)
    place, left = traces.index(after) + 1 if after in traces else 0, set(waiting).difference(skips)
    following = next((name for name in (*traces[place:], *traces[:place]) if name in left), None)
    return Queue(draws[-1].number, traces, waiting, skipped, len(second), following)
