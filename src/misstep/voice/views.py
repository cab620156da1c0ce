"""What `attach` gives back and prints, and the words for a recording wherever a trace is shown."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from rich.console import Console
from rich.text import Text

from misstep.core.finding import Finding, Gap
from misstep.core.recording import Basis, Recording, clock
from misstep.core.terminal import print_fields, print_next, table
from misstep.core.text import count, one_line

Side = Literal["left", "right"]
_BASES = {"given": "as given", "offsets": "by the transcript's offsets", "turn_order": "by the order of the turns"}


class Attached(Struct, kw_only=True):
    """A trace's recording, and what was heard in it."""

    trace: str
    files: list[str]
    changed: bool
    """False where the trace already had this recording."""
    duration: float
    channels: int
    agent_channel: Side | None
    decided_by: Basis | None
    findings: list[Finding]
    """Those of the voice checks."""
    not_assessed: list[Gap]


def recording_in_words(recording: Recording) -> str:
    layout = "one mixed channel" if recording.is_mixed else "two channels"
    if not recording.is_mixed and recording.agent_channel is not None:
        layout += f", the agent on the {('left', 'right')[recording.agent_channel]}"
        layout += f" {_BASES[recording.decided_by]}" if recording.decided_by else ""
    return f"{clock(recording.duration)} at {recording.sample_rate / 1000:g} kHz, {layout}"


def print_attached(screen: Console, attached: Sequence[Attached], options: list[str], *, limit: int) -> None:
    known = sum(not each.changed for each in attached)
    screen.print(f"Attached {count(len(attached), 'recording')}{f', {known:,} as before' * bool(known)}.\n")
    ranked = sorted(attached, key=lambda each: -sum(finding.stands for finding in each.findings))
    grid = table("id", "length", "agent", "heard")
    for each in ranked[:limit]:
        grid.add_row(
            Text(one_line(each.trace)),
            clock(each.duration),
            each.agent_channel or ("mixed" if each.channels == 1 else "unknown"),
            _heard(each),
        )
    screen.print(grid)
    if len(ranked) > limit:
        screen.print(Text(f"and {len(ranked) - limit:,} more. Raise --limit to see them.", "dim"))
    screen.print()
    gaps = Counter(gap for each in attached for gap in each.not_assessed)
    print_fields(screen, *((f"Gap ({runs:,})", f"{gap.what} {gap.remedy}") for gap, runs in gaps.most_common()))
    print_next(screen, ["show", ranked[0].trace], options)


def _heard(attached: Attached) -> Text:
    marks = {"failure": "", "note": " (a note)", "test_fault": " (a test fault)"}
    moments: dict[str, list[str]] = {}
    for finding in attached.findings:
        if finding.timing:
            moments.setdefault(finding.kind + marks[finding.standing], []).append(clock(finding.timing.start))
    lines = "\n".join(f"{kind} at {', '.join(starts)}" for kind, starts in moments.items())
    return Text(lines) if lines else Text("no finding", "dim")
