"""What the voice platforms' readers share."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any, ClassVar

from misstep.core.errors import InputError
from misstep.core.problem import Problem
from misstep.core.times import stamp
from misstep.core.trace import Message, Trace
from misstep.formats.cells import read_structure
from misstep.formats.fields import as_number, is_true, section
from misstep.formats.reader import Context, Found, Reader
from misstep.formats.record import Record
from misstep.formats.transcripts import read_transcript
from misstep.formats.usage import total_usage

Call = dict[str, Any]

_CALLS_AT_ONCE = 1000
_LONGEST_PAUSE_IN_A_TURN = 1.5
_LONGEST_CALL = 86_400
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
# Platforms call a caller's silence a timeout and their absence an error, and have other words for a real one.
_REWORDED = {
    r"(?:silence|inactiv).*time|time.*(?:silence|inactiv)": "silence",
    r"user.not.joined|registered.call.timeout|did.not.receive.customer.audio": "caller did not join",
    r"max(?:imum)?.(?:call.|conversation.)?duration": "time limit: {}",
    r"pipeline.error|vapifault|providerfault|error.(?:asr|retell)|concurrency|provider.unavailable": (
        "infrastructure error: {}"
    ),
}


class CallReader(Reader):
    """Webhooks report a call several times as it goes on, so each is held until a fuller report is unlikely."""

    priority = 1
    tells_ties = True
    keeps_silent_calls: ClassVar[bool] = False
    """Its records always hold what was said, so one with no words is a call in which nobody spoke."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._held: dict[object, Found] = {}
        self._silent: set[object] = set()
        """The calls that are runs even if they have no words."""
        self._wordless: dict[str, list[int]] = defaultdict(list)

    def calls_in(self, value: Call) -> Iterable[Any]:
        return [value]

    def read_call(self, call: Call) -> Trace:
        raise NotImplementedError

    def read(self, record: Record) -> Iterator[Found]:
        for call in self.calls_in(record.value):
            try:
                if not isinstance(call, dict):
                    raise InputError("a call is not an object")
                trace = _tidied(self.read_call(call))
            except InputError as error:
                self.warn(record.line, str(error))
                continue
            key = trace.id or object()
            if self.keeps_silent_calls or (_has_failed(trace) and _has_empty_transcript(call)):
                self._silent.add(key)
            self.context.ties.part(self.context.file, trace.id)
            if key not in self._held or _fullness(trace) >= _fullness(self._held[key].trace):
                self._held[key] = Found(trace, record.line, self.context.file)
            if len(self._held) > _CALLS_AT_ONCE:
                yield from self._release(next(iter(self._held)))

    def close(self) -> Iterator[Found]:
        for key in list(self._held):
            yield from self._release(key)
        for file, lines in self._wordless.items():
            why = (
                f"calls with no transcript were passed over, {len(lines)} in all. A listing may leave transcripts out."
            )
            self.context.report(Problem(file, lines[0], why))

    def _release(self, key: object) -> Iterator[Found]:
        found = self._held.pop(key)
        is_kept = key in self._silent
        self._silent.discard(key)
        if found.trace.messages or is_kept:
            yield found
        else:
            self._wordless[found.file or ""].append(found.line)

    def read_turns(self, turns: Any) -> list[Message]:
        """The messages in a list of turns, or in a transcript that is only text."""
        turns = read_structure(turns) or []
        if isinstance(turns, str):
            return read_transcript(turns)
        if not isinstance(turns, list) or not all(isinstance(turn, dict) for turn in turns):
            raise InputError("the transcript is not a list of turns")
        return [message for turn in turns for message in self.read_turn(snake_case(turn))]

    def read_turn(self, turn: dict[str, Any]) -> list[Message]:
        raise NotImplementedError


def snake_case(value: Any) -> dict[str, Any]:
    """A platform's API and its SDKs spell the same keys in two ways."""
    if not isinstance(value, dict):
        return {}
    return {_WORD_START.sub("_", key).lower(): item for key, item in value.items()}


def timed(messages: list[Message], start: Any, end: Any = None, interrupted: Any = None) -> list[Message]:
    """Note where in the call, in seconds, these messages lie."""
    offsets = {"start": as_number(start), "end": as_number(end)}
    for message in messages:
        message.metadata |= {key: round(offset, 3) for key, offset in offsets.items() if offset is not None}
        message.metadata |= {"interrupted": True} if is_true(interrupted) else {}
    return messages


def kept(value: dict[str, Any], *keys: str) -> dict[str, Any]:
    """These fields and any links, where they are set."""
    wanted = (key for key in value if key in keys or (key.endswith("_url") and key != "server_url"))
    return {key: value[key] for key in wanted if value[key] not in (None, "", [], {})}


def _has_failed(trace: Trace) -> bool:
    return bool(trace.error) or (trace.stop_reason or "").startswith(("infrastructure error", "error"))


def _has_empty_transcript(call: Call) -> bool:
    """As against one that a listing left out."""
    places = [call, *(section(call, key) for key in ("message", "call", "chat", "data"))]
    places += [section(place, "artifact") for place in places]
    return any(place.get(key) in ("", []) for place in places for key in ("transcript", "messages"))


def _fullness(trace: Trace) -> tuple[bool, bool, bool, int]:
    return bool(trace.messages), not trace.open, bool(trace.outcome or trace.scores), len(trace.messages)


def _tidied(trace: Trace) -> Trace:
    given, trace.messages = trace.messages, []
    for message in given:
        if trace.messages and _is_rest_of(trace.messages[-1], message):
            _join(trace.messages[-1], message)
        else:
            trace.messages.append(message)
        offset = message.metadata.get("start")
        if trace.started_at and not message.time and isinstance(offset, float) and 0 <= offset < _LONGEST_CALL:
            message.time = stamp(datetime.fromisoformat(trace.started_at) + timedelta(seconds=offset))
    reason = trace.stop_reason or ""
    if wording := next((text for pattern, text in _REWORDED.items() if re.search(pattern, reason[:200], re.I)), None):
        trace.stop_reason, trace.metadata["platform_reason"] = wording.format(reason), reason
    return trace


def _is_rest_of(earlier: Message, later: Message) -> bool:
    """Speech recognition splits a turn at a breath. After a real pause, the same speaker has begun another."""
    if (earlier.role, earlier.name) != (later.role, later.name) or later.role not in ("user", "assistant"):
        return False
    if not (earlier.content and later.content) or earlier.tool_calls or earlier.mark or later.mark:
        return False
    if earlier.metadata.get("interrupted") or "keypad" in earlier.metadata | later.metadata:
        return False
    end, start = as_number(earlier.metadata.get("end")), as_number(later.metadata.get("start"))
    if end is not None and start is not None:
        return start - end <= _LONGEST_PAUSE_IN_A_TURN
    return earlier.content != later.content and not earlier.content.rstrip().endswith(tuple(".?!。？！"))


def _join(earlier: Message, later: Message) -> None:
    earlier.content = f"{(earlier.content or '').rstrip()} {(later.content or '').lstrip()}"
    earlier.tool_calls = later.tool_calls
    earlier.usage = total_usage((earlier.usage, later.usage))
    earlier.metadata |= {key: value for key, value in later.metadata.items() if key != "start"}
