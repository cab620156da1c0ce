"""Sort a file's records into sessions and sub-agents."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from misstep.core.errors import InputError
from misstep.formats.fields import as_text, first, first_section, section, sections
from misstep.formats.files import beside
from misstep.formats.reader import Context, Found, Reader
from misstep.formats.readers.claude_code.conversation import Conversation
from misstep.formats.readers.claude_code.resumes import Resumes
from misstep.formats.readers.claude_code.rewinds import parent_of, without_rewound, without_superseded
from misstep.formats.readers.claude_code.sdk import as_streamed, with_whole_responses
from misstep.formats.record import Record
from misstep.formats.threads import Thread, Threads

_READ = ("user", "assistant", "system", "attachment", "result", "progress", "stream_event")
_BOOKKEEPING = (
    "summary file-history-snapshot queue-operation permission-mode mode agent-name agent-color agent-setting tag "
    "custom-title ai-title last-prompt frame-link pr-link started relocated worktree-state bridge-session atis-latch "
    "attribution-snapshot content-replacement tool_progress tool_use_summary auth_status "
    "rate_limit_event control_request control_response control_cancel_request keep_alive prompt_suggestion "
    "conversation_reset active_goal"
).split()
_KNOWN = (*_READ, *_BOOKKEEPING)


class _Owner(NamedTuple):
    session: str
    subagent: str | None


class ClaudeCodeReader(Reader):
    name = "claude-code"
    priority = 1
    takes_whole_file = True
    tells_ties = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._threads = Threads()
        self._resumes = Resumes()
        self._records: dict[_Owner, list[Record]] = defaultdict(list)
        self._owners: dict[str, _Owner] = {}
        self._callers: dict[str, _Owner] = {}
        self._session = ""
        self._has_ended = False
        self._prompts: list[Record] = []
        """After a run's last record, a prompt with no session is for whichever session answers it."""

    @staticmethod
    def recognises(value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        value = as_streamed(value)
        kind = value.get("type")
        if kind in ("user", "assistant"):
            is_linked = not value.keys().isdisjoint(("sessionId", "parentUuid", "session_id", "parent_tool_use_id"))
            return is_linked and "content" in section(value, "message")
        if kind in ("system", "result") and value.keys() >= {"subtype", "session_id"}:
            return True
        if kind == "stream_event" and value.keys() >= {"session_id", "parent_tool_use_id"}:
            return True
        if kind in _BOOKKEEPING and "sessionId" in value:
            return True
        return kind in _KNOWN and not value.keys().isdisjoint(("parentUuid", "leafUuid", "snapshot"))

    def read(self, record: Record) -> tuple[()]:
        entry = as_streamed(section(record.value))
        kind, uuid = entry.get("type"), as_text(entry.get("uuid"))
        # A partial event is no link in a chain, and its id may be that of the record it is part of.
        uuid = None if kind == "stream_event" else uuid
        if kind not in _KNOWN:
            self.pass_over(kind)
        # Even a record that says nothing is a link in the chain of parents.
        if self._has_ended and kind == "user" and not _session_of(entry):
            self._prompts.append(Record(entry, record.line))
        elif (kind in _READ or uuid) and uuid not in self._owners:
            owner, self._has_ended = self._owner_of(entry), kind == "result"
            self._records[owner] += [*self._prompts, Record(entry, record.line)]
            self._prompts = []
            if uuid:
                self._owners[uuid] = owner
            self._callers |= dict.fromkeys(_ids_in(entry, "tool_use", "id"), owner)
        return ()

    def _owner_of(self, entry: dict[str, Any]) -> _Owner:
        """A resumed session changes its id part-way, so a record's parent counts for more than its session id."""
        above = self._owners.get(parent_of(entry) or "")
        subagent = entry.get("parent_tool_use_id")
        # In a stream, a result belongs with its call, and a sub-agent with the call that started it.
        answered = [self._callers.get(call_id) for call_id in _ids_in(entry, "tool_result", "tool_use_id")]
        if "parentUuid" not in entry and (caller := next(filter(None, answered), None)):
            return caller
        if caller := self._callers.get(str(subagent)):
            return _Owner(caller.session, str(subagent))
        self._session = above.session if above else _session_of(entry) or self._session
        if entry.get("isSidechain"):
            subagent = entry.get("agentId") or (above and above.subagent) or entry.get("uuid")
        return _Owner(self._session, as_text(subagent))

    def finish(self) -> Iterator[Found]:
        if self._prompts:
            self._records[_Owner(self._session, None)] += self._prompts
        self._prompts, self._has_ended = [], False
        grouped, self._records, self._owners, self._session = self._records, defaultdict(list), {}, ""
        callers, self._callers = self._callers, {}
        # A stream may name its session only after the prompt.
        if named := next((owner for owner in grouped if owner.session and not owner.subagent), None):
            grouped[named][:0] = grouped.pop(_Owner("", None), [])
        subagents = [owner.subagent for owner in grouped if owner.subagent]
        for owner, records in grouped.items():
            thread = self._read_thread(owner, records)
            # Any tool may start a sub-agent, and a thread is held for those that it is known to have started.
            thread.started |= {each: each for each in subagents if callers.get(each) == owner}
            if not thread.trace.error and (not thread.trace.messages or _is_warmup(thread)):
                continue
            first_uuid = next((each.value.get("uuid") for each in records if "message" in each.value), None)
            links = (thread.trace.id, thread.parent, as_text(first_uuid), *thread.former_ids)
            self.context.ties.whole(thread.file, *links)
            if first_uuid and not owner.subagent:
                self._resumes.add(str(first_uuid), thread)
            else:
                yield from self._threads.add(thread)

    def close(self) -> Iterator[Found]:
        for thread in self._resumes.latest():
            yield from self._threads.add(thread)
        yield from self._threads.join()

    def _read_thread(self, owner: _Owner, records: list[Record]) -> Thread:
        kept, rewound = without_rewound(without_superseded(list(with_whole_responses(records))))
        conversation = Conversation()
        for record in kept:
            try:
                conversation.add(record.value)
            except InputError as error:
                self.warn(record.line, f"a message {error}")
        trace = conversation.finished()
        trace.metadata |= {"rewound_messages": rewound} if rewound else {}
        thread = Thread(trace, records[0].line, self.context.file, started=conversation.started)
        sessions = [found for record in kept if (found := _session_of(record.value))]
        if owner.subagent:
            trace.id, thread.parent = owner.subagent, owner.session or "unknown"
            trace.metadata["parent_session"] = thread.parent
            self._describe_subagent(thread, records[0].value)
        else:
            trace.id, thread.former_ids = sessions[-1] if sessions else "", {owner.session or "unknown", *sessions}
        return thread

    def _describe_subagent(self, thread: Thread, opening: dict[str, Any]) -> None:
        trace, files = thread.trace, self.context.files
        name = beside(thread.file, f"agent-{trace.id}.meta.json")
        about = first_section(files.load(name)) if name in files else {}
        if kind := about.get("agentType"):
            thread.speaker = f"{kind} {trace.id}"
        if call_id := opening.get("parent_tool_use_id") or about.get("toolUseId"):
            thread.started[trace.id] = str(call_id)


def _session_of(entry: dict[str, Any]) -> str | None:
    """The Python SDK sends its prompts under the name `default`."""
    named = as_text(first(entry, "sessionId", "session_id"))
    return None if named == "default" else named


def _ids_in(entry: dict[str, Any], block_type: str, key: str) -> list[str]:
    content = section(entry, "message").get("content")
    blocks = [*sections(content), section(entry, "event", "content_block")]
    return [str(block[key]) for block in blocks if block.get("type") == block_type and block.get(key)]


def _is_warmup(thread: Thread) -> bool:
    """Some versions start sub-agents with this one word, only to fill the prompt cache."""
    return thread.parent is not None and thread.trace.messages[0].content == "Warmup"
