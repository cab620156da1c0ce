"""Gather events into runs: a list, lines, one file each, or the `history` of an evaluation's output."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from misstep.core.trace import Trace
from misstep.formats.fields import as_outcome, as_text, first, first_section, section
from misstep.formats.files import beside
from misstep.formats.reader import Context, Found, Reader
from misstep.formats.readers.openhands import v0, v1
from misstep.formats.readers.openhands.run import Event, Run
from misstep.formats.record import Record
from misstep.formats.usage import read_usage

_EVENT_LISTS = ("history", "trajectory", "events")
_SAMPLER_KEYS = ("temperature", "top_p", "top_k", "seed", "reasoning_effort")
_NUMBER = re.compile(r"\d{1,12}")
_NUMBERED_FILE = re.compile(r"(?:[A-Za-z]+[-_]?)?(\d{1,7})[-_.]")


class OpenHandsReader(Reader):
    name = "openhands"
    priority = 1
    tells_ties = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._loose: list[Record] = []
        self._folders: dict[str, dict[str, Event]] = defaultdict(dict)

    @staticmethod
    def recognises(value: Any) -> bool:
        is_evaluation = section(value).keys() >= {"instance_id", "test_result", "history"}
        return (
            _is_event(value) or _is_page(value) or bool(_events_in(value)) or (is_evaluation and not value["history"])
        )

    def read(self, record: Record) -> Iterator[Found]:
        if _is_page(record.value):
            self._loose += [Record(event, record.line, record.array) for event in map(section, record.value["items"])]
            yield from () if record.value.get("next_page_id") else self._take_loose()
            return
        is_event = _is_event(record.value)
        if self._loose and (not is_event or record.array != self._loose[0].array):
            yield from self._take_loose()
        if is_event:
            self._loose.append(record)
        elif self.recognises(record.value):
            trace = self._read_events(_events_in(record.value))
            yield Found(_with_envelope(trace, section(record.value)), record.line)
        else:
            self.pass_over(first(section(record.value), "kind", "type"))

    def finish(self) -> Iterator[Found]:
        file, files = self.context.file, self.context.files
        folder = posixpath.dirname(file)
        name = posixpath.basename(file)
        if len(self._loose) == 1 and (_NUMBER.search(name) or posixpath.basename(folder) == "events"):
            self._folders[folder][file] = self._loose.pop().value
            self.context.ties.whole(file, f"events in {folder}")
        elif posixpath.basename(folder) == "event_cache" and files.under(beside(folder, "events")):
            # V0 keeps pages of the same events here, to load them faster.
            self._loose = []
        yield from self._take_loose()

    def close(self) -> Iterator[Found]:
        for folder, events in self._folders.items():
            names = _in_order(events)
            self.context.file = names[0]
            trace = self._read_events([events[name] for name in names])
            for kind in self.context.unknown_types.pop(names[0], ()):
                self.warn(None, f"events of the unknown type {kind} in this folder were passed over")
            if (state := beside(folder, "base_state.json")) in self.context.files:
                _add_state(trace, first_section(self.context.files.load(state)))
            yield Found(trace, 1, names[0])

    def _take_loose(self) -> Iterator[Found]:
        loose, self._loose = self._loose, []
        if loose:
            yield Found(self._read_events([record.value for record in loose]), loose[0].line)

    def _read_events(self, events: list[Event]) -> Trace:
        # The server can list events newest first.
        times = [str(event.get("timestamp")) for event in events]
        events = events[::-1] if times[:1] > times[-1:] and times == sorted(times, reverse=True) else events
        run, rewound = Run(), _rewound(events)
        run.trace.metadata |= {"rewound_messages": len(rewound)} if rewound else {}
        for event in (event for event in events if str(event.get("id")) not in rewound):
            version = v1 if "kind" in event else v0
            if run.is_new(event) and not version.add(run, event):
                self.pass_over(first(event, "kind", "action", "observation"))
        return run.finished()


def _in_order(events: dict[str, Event]) -> list[str]:
    """The SDK numbers its files. The app names each after its event's id, and then only the times give the order."""
    numbers = {name: _NUMBERED_FILE.match(posixpath.basename(name)) for name in events}
    places = {name: int(found[1]) for name, found in numbers.items() if found}
    if len(places) == len(events):
        return sorted(events, key=places.__getitem__)
    return sorted(events, key=lambda name: (str(events[name].get("timestamp")), places.get(name, 0)))


def _rewound(events: list[Event]) -> set[str]:
    """The ids of a prompt that is not on the line to the last event, and of all that followed from it."""
    parents = {str(event.get("id")): str(event["parent_id"]) for event in events if event.get("parent_id")}
    live: set[str] = set()
    at = str(events[-1].get("id")) if events else ""
    while at in parents and at not in live:
        live.add(at)
        at = parents[at]
    rewound: set[str] = set()
    for event in events if live else ():
        own = str(event.get("id"))
        is_replaced = event.get("source") == "user" and (parents.get(own) in live or parents.get(own) == at)
        if own not in live and (is_replaced or parents.get(own) in rewound):
            rewound.add(own)
    return rewound


def _is_event(value: Any) -> bool:
    if v1.is_conversational(str(section(value).get("kind"))):
        return True
    if not isinstance(value, dict) or value.get("source") not in ("user", "agent", "environment", "hook"):
        return False
    if isinstance(value.get("kind"), str):
        return value.keys() >= {"id", "timestamp"}
    return any(isinstance(value.get(kind), str) and body in value for kind, body in v0.BODIES.items())


def _is_page(value: Any) -> bool:
    """One reply of the server's search for events."""
    items = section(value).get("items")
    return isinstance(items, list) and "next_page_id" in value and any(map(_is_event, items))


def _events_in(value: Any) -> list[Event]:
    for listed in [value.get(key) for key in _EVENT_LISTS] if isinstance(value, dict) else [value]:
        if isinstance(listed, list):
            # Early evaluations kept each action in a pair with its observation.
            events = [event for item in listed for event in (item if isinstance(item, list) else [item])]
            if any(map(_is_event, events)):
                return [event for event in events if isinstance(event, dict)]
    return []


def _with_envelope(trace: Trace, output: dict[str, Any]) -> Trace:
    about, tested = section(output, "metadata"), section(output, "test_result")
    _add_model(trace, section(about, "llm_config") or section(about, "llm"))
    trace.id = as_text(output.get("conversation_id")) or ""
    trace.task = as_text(output.get("instance_id"))
    trace.agent = as_text(about.get("agent_class")) or trace.agent
    trace.error = as_text(output.get("error") or None) or trace.error
    trace.usage = read_usage(section(output, "metrics", "accumulated_token_usage")) or trace.usage
    reports = (section(output, "report"), section(tested, "report"), tested, output)
    trace.outcome = next((as_outcome(report["resolved"]) for report in reports if "resolved" in report), None)
    trace.metadata |= {"test_result": tested} if tested else {}
    trace.open &= trace.task is None and trace.error is None
    if not any(message.role == "user" for message in trace.messages):
        trace.goal = as_text(output.get("instruction"))
    return trace


def _add_state(trace: Trace, state: dict[str, Any]) -> None:
    trace.id = as_text(state.get("id")) or ""
    trace.usage = v1.usage_in(section(state, "stats")) or trace.usage
    v1.add_status(trace, first(state, "execution_status", "agent_status"))
    _add_model(trace, section(state, "agent", "llm"))


def _add_model(trace: Trace, settings: dict[str, Any]) -> None:
    trace.model = as_text(settings.get("model")) or trace.model
    trace.sampler = {key: settings[key] for key in _SAMPLER_KEYS if settings.get(key) is not None}
