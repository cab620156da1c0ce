"""Rollout files, in the present layout and the two before it."""

from collections.abc import Iterator
from typing import Any

from misstep.core.errors import InputError
from misstep.formats.fields import section
from misstep.formats.reader import Context, Found, Reader
from misstep.formats.readers.codex.session import Session
from misstep.formats.record import Record
from misstep.formats.threads import Threads

_LINE_TYPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")


class CodexRolloutReader(Reader):
    name = "codex"
    priority = 1
    takes_whole_file = True
    tells_ties = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._threads = Threads()
        self._session: Session | None = None

    @staticmethod
    def recognises(value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        if "payload" in value:
            return value.get("type") in _LINE_TYPES and isinstance(value["payload"], dict)
        return _is_old_header(value) or _is_old_document(value) or value == {"record_type": "state"}

    def read(self, record: Record) -> Iterator[Found]:
        for kind, payload, time in _lines_of(section(record.value)):
            if kind == "session_meta" and self._session and not self._session.replays(payload):
                yield from self.finish()
            self._session = self._session or Session(record.line, self.context.file, self.pass_over)
            try:
                self._session.add(kind, payload, time)
            except InputError as error:
                self.warn(record.line, f"a message {error}")

    def finish(self) -> Iterator[Found]:
        session, self._session = self._session, None
        if session and (thread := session.finished()).trace.messages:
            self.context.ties.whole(thread.file, thread.trace.id, thread.parent, *thread.former_ids)
            yield from self._threads.add(thread)

    def close(self) -> Iterator[Found]:
        return self._threads.join()


def _is_old_header(value: dict[str, Any]) -> bool:
    return {"id", "timestamp", "instructions"} <= value.keys() <= {"id", "timestamp", "instructions", "git", "cwd"}


def _is_old_document(value: dict[str, Any]) -> bool:
    return isinstance(value.get("items"), list) and section(value, "session").keys() >= {"id", "instructions"}


def _lines_of(value: dict[str, Any]) -> list[tuple[str, dict[str, Any], Any]]:
    """Older rollouts have a bare header and bare items."""
    if "payload" in value:
        return [(str(value.get("type")), section(value, "payload"), value.get("timestamp"))]
    if _is_old_document(value):
        return [
            ("session_meta", value["session"], None),
            *(("response_item", section(i), None) for i in value["items"]),
        ]
    if "record_type" in value:
        return []
    return [("session_meta" if _is_old_header(value) else "response_item", value, None)]
