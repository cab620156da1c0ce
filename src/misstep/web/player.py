"""A call's sound, and what a page needs in order to play it from a moment."""

import re
from typing import NamedTuple

from starlette.responses import Response

from misstep.core.errors import StoreError
from misstep.core.finding import Assessment
from misstep.core.recording import clock
from misstep.facts.view import Facts
from misstep.modes import Store
from misstep.voice import (
    Citation,
    RecordingStore,
    call_in,
    citations_in,
    may_be_positions,
    outside_the_recording,
    recording_in_words,
    united,
)
from misstep.web.rendering import address
from misstep.web.visit import Visit

_RANGE = re.compile(r"bytes=([0-9]{0,15})-([0-9]{0,15})")
_MOST_CITATIONS = 20
# An overlap makes no sense, and a silence cannot be heard, without the words that lead up to it.
_LEAD_IN = 1.5


class Player(NamedTuple):
    source: str
    about: str
    duration: float
    lanes: dict[str, list[tuple[float, float]]]
    """When each side speaks."""
    starts: dict[int, float]
    """When each step is spoken."""
    cue: float = 0
    marks: tuple[tuple[float, float], ...] = ()
    citations: tuple[Citation, ...] = ()

    def link(self, moment: float) -> str:
        return f"{self.source}#t={moment:.2f}"

    @staticmethod
    def before(moment: float) -> float:
        return round(max(moment - _LEAD_IN, 0), 2)

    @staticmethod
    def clock(moment: float) -> str:
        return clock(moment)


def player_of(held: Store, facts: Facts) -> Player | None:
    """It holds no opinion, so the blind queue may show it."""
    if not (call := call_in(facts)) or not RecordingStore(held).about(held.key_of(facts.trace.id)):
        return None
    recording = call.recording
    lanes = {"Speech": united([each for channel in recording.channels for each in channel.speech])}
    if call.sides:
        lanes = {"Agent": list(call.sides[True]), "Caller": list(call.sides[False])}
    return Player(
        source=address("/recording", id=facts.trace.id),
        about=recording_in_words(recording),
        duration=recording.duration,
        lanes={name: [(each.start, each.end) for each in speech] for name, speech in lanes.items()},
        starts=call.starts(),
    )


def with_findings(player: Player, facts: Facts, run: Assessment, focus: int) -> Player:
    """Cued to the finding on the step in focus, or else to the step."""
    ranked = sorted(run.findings, key=lambda each: not each.stands)
    timed = [(each.step, each.timing) for each in ranked if each.timing]
    cited = (player.before(timing.start) for step, timing in timed if step == focus)
    doubtful = {*may_be_positions(facts.trace), *outside_the_recording(facts.trace)}
    return player._replace(
        cue=next(cited, player.starts.get(focus, 0) if focus else 0),
        marks=tuple((timing.start, timing.end) for _, timing in timed),
        citations=tuple(each for each in citations_in(facts.trace) if each not in doubtful)[:_MOST_CITATIONS],
    )


def recording(visit: Visit) -> Response:
    """A browser can seek only where it may ask for a range of bytes."""
    with visit.held() as held:
        key = held.key_of(visit.raw("id"))
        if key is None or not (about := RecordingStore(held).about(key)):
            raise StoreError("no recording is attached to this trace. `misstep attach` adds one.")
        headers = {"accept-ranges": "bytes"}
        if not (wanted := _range_of(visit.request.headers.get("range", ""), about.size)):
            return Response(RecordingStore(held).read(key, 0, about.size), 200, headers, about.media_type)
        start, end = wanted
        if start >= end:
            return Response(None, 416, headers | {"content-range": f"bytes */{about.size}"})
        headers["content-range"] = f"bytes {start}-{end - 1}/{about.size}"
        return Response(RecordingStore(held).read(key, start, end), 206, headers, about.media_type)


def _range_of(header: str, size: int) -> tuple[int, int] | None:
    """None for anything but one range, which HTTP lets a server ignore.

    >>> [_range_of(f"bytes={text}", 100) for text in ("0-9", "90-", "-5", "50-500", "9-0", "0-1,5-6")]
    [(0, 10), (90, 100), (95, 100), (50, 100), None, None]
    """
    first, last = found.groups() if (found := _RANGE.fullmatch(header.strip())) else ("", "")
    if not first:
        return (max(size - int(last), 0), size) if last else None
    if last and int(last) < int(first):
        return None
    return int(first), min(int(last) + 1, size) if last else size
