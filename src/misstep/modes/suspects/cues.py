"""Every cue, and the words that explain it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from misstep.modes.suspects import content, effects, flow
from misstep.modes.suspects.moves import Run, Sign


class Cue(NamedTuple):
    find: Callable[[Run], Iterable[Sign]]
    reason: str
    """Follows "This step". Empty for a cue that only counts against a step."""

    @property
    def name(self) -> str:
        return self.find.__name__


CUES = (
    Cue(flow.works, "does real work rather than planning or relaying"),
    Cue(flow.filler, ""),
    Cue(flow.lateness, ""),
    Cue(flow.carries_out, "carries out another agent's instruction"),
    Cue(flow.disputed, "draws an objection soon afterwards"),
    Cue(flow.flagged, "holds the first finding that the run never recovered from"),
    Cue(content.assumes, "rests on an assumption or on stand-in data"),
    Cue(content.unsourced, "states the first figures that have no source in the run"),
    Cue(content.concludes, "draws the first conclusion"),
    Cue(content.answer_origin, "introduces a figure that the final answer gives"),
    Cue(content.shows_error, "reports the first error"),
    Cue(effects.writes, "changes something outside the agent's workspace"),
    Cue(effects.edits, "makes the first edit to a file other than a test or a scratch file"),
    Cue(effects.hands_off, "hands the job over"),
    Cue(effects.unmended_error, "makes the first call that went wrong and never worked later"),
    Cue(effects.goes_on_without, "goes on after a failed call without trying again"),
    Cue(effects.blocks_later_write, "changes a record on which a later change fails"),
)


def read_signs(run: Run) -> dict[int, dict[Cue, Sign]]:
    """For each step that could be blamed, the cues that it shows."""
    signs: dict[int, dict[Cue, Sign]] = {move.step: {} for move in run.moves}
    for cue in CUES:
        for sign in cue.find(run):
            if sign.step in signs:
                signs[sign.step].setdefault(cue, sign)
    return signs
