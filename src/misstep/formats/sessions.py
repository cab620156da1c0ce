"""Join the turns of a session, each logged as a trace, into one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile

from msgspec.structs import replace

from misstep.core.trace import Message, Outcome, Trace, conversation_digest
from misstep.formats.notices import SessionNotes
from misstep.formats.usage import total_usage


def joined_by_session(traces: Iterable[Trace]) -> Iterator[Trace]:
    sessions: dict[str, list[Trace]] = defaultdict(list)
    for trace in traces:
        if trace.session:
            sessions[trace.session].append(trace)
        else:
            yield trace
    for session, turns in sessions.items():
        yield _joined(session, sorted(turns, key=lambda turn: turn.started_at or ""))


def noting_sessions(traces: Iterable[Trace], tell: Callable[[str], None]) -> Iterator[Trace]:
    notes = SessionNotes()
    for trace in traces:
        notes.see(trace.session)
        yield trace
    for notice in notes.notices():
        tell(notice)


def _joined(session: str, turns: list[Trace]) -> Trace:
    messages: list[Message] = []
    for turn in turns:
        messages += _news_in(turn.messages, messages)
    outcomes = {turn.outcome for turn in turns}
    outcome: Outcome | None = "fail" if "fail" in outcomes else "pass" if outcomes == {"pass"} else None
    return replace(
        turns[0],
        id=session,
        outcome=outcome,
        # The session is as good as its worst turn.
        scores={
            name: min(turn.scores[name] for turn in turns if name in turn.scores)
            for turn in turns
            for name in turn.scores
        },
        stop_reason=turns[-1].stop_reason,
        error=turns[-1].error,
        open=turns[-1].open,
        gaps=list(dict.fromkeys(gap for turn in turns for gap in turn.gaps)),
        usage=total_usage(turn.usage for turn in turns),
        tools=list({str(tool["function"].get("name")): tool for turn in turns for tool in turn.tools}.values()),
        metadata=turns[0].metadata | {"turns": [turn.id for turn in turns]},
        messages=messages,
    )


def _news_in(turn: list[Message], so_far: list[Message]) -> list[Message]:
    """A turn may repeat all, some or none of the history. What it repeats ends with the agent's last reply."""
    known = {_said(message) for message in so_far if message.role == "system"}
    turn = [message for message in turn if message.role != "system" or _said(message) not in known]
    if (resumed := _after_pause(turn, so_far)) is not None:
        return resumed
    last_reply = _said(so_far[-1]) if so_far else None
    requests = [step for step, message in enumerate(turn) if message.role == "user"]
    # The new request is the turn's last, so an equal reply after it is a new one.
    repeats = [step for step, message in enumerate(turn[: max(requests, default=0)]) if _said(message) == last_reply]
    return turn[repeats[-1] + 1 :] if repeats else turn


def _after_pause(turn: list[Message], so_far: list[Message]) -> list[Message] | None:
    """A turn that takes up a paused one repeats it as far as the calls that were waiting."""
    made = max((step for step, message in enumerate(so_far) if message.role != "tool"), default=None)
    if made is None or not (calls := so_far[made].tool_calls):
        return None
    answered = {message.tool_call_id for message in so_far[made + 1 :]}
    repeated = max((step for step, message in enumerate(turn) if message.tool_calls == calls), default=None)
    if repeated is None or all(call.id in answered for call in calls):
        return None
    results = list(takewhile(lambda message: message.role == "tool", turn[repeated + 1 :]))
    return [each for each in results if each.tool_call_id not in answered] + turn[repeated + 1 + len(results) :]


def _said(message: Message) -> str:
    return conversation_digest([message])
