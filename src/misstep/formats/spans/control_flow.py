"""Frameworks pause, hand off and cancel by raising, and tracing records that as an error. It is none."""

import re
from collections.abc import Sequence
from typing import Literal

from misstep.core.trace import Message
from misstep.formats.dialects.approvals import ADK_AWAITS_CONFIRMATION
from misstep.formats.dialects.payloads import decoded
from misstep.formats.fields import section
from misstep.formats.spans.span import Span
from misstep.formats.spans.thread import reply_of

Halt = Literal["paused", "cancelled"]
_Signal = Halt | Literal["handed off"]


def _raised(names: str, *messages: str) -> re.Pattern[str]:
    """Python puts the exception's class first. JavaScript puts it after the message, and some tools leave it out."""
    openings = "|".join([rf"(?:\w+\.)*(?:{names})\b", *map(re.escape, messages)])
    return re.compile(rf"\A(?:{openings})|\n\n(?:{names})\b")


_SIGNALS: dict[_Signal, re.Pattern[str]] = {
    "paused": _raised(
        "GraphInterrupt|NodeInterrupt|GraphDrained|ApprovalRequired|CallDeferred|NodeInterruptedError",
        "(Interrupt(",
        "[Interrupt(",
    ),
    "handed off": _raised("ParentCommand", "Command(graph="),
    "cancelled": _raised("CancelledError|KeyboardInterrupt|GeneratorExit|AbortError", "Function span cancelled"),
}


def settle_control_flow(spans: Sequence[Span]) -> Halt | None:
    """Clears the errors that are only control flow. Returns why the run is at a halt, if it did not go on."""
    last_asked = max((span.start or 0 for span in spans if span.kind == "llm"), default=0)
    halt: Halt | None = None
    for span in spans:
        signal = _signal_of(span)
        went_on = last_asked > (span.start or 0) and last_asked >= (span.end or last_asked + 1)
        # Where the agent went on, only this step was cancelled, as a time limit does. That is a failed step.
        if signal is None or (signal == "cancelled" and went_on):
            continue
        span.error = None
        if signal != "handed off" and span.kind == "tool":
            span.output, span.is_paused = None, signal == "paused"
        # A server cancels its own queues and streams as it winds down, with the agent's work already done.
        is_plumbing = signal == "cancelled" and span.kind == "other" and span.parent and not span.input
        if signal != "handed off" and not (went_on or is_plumbing):
            halt = halt or signal
    return halt


def _signal_of(span: Span) -> _Signal | None:
    if span.kind == "tool" and span.output and ADK_AWAITS_CONFIRMATION in str(span.output)[:200]:
        return "paused"
    if text := (span.error or span.status or "").strip():
        text = text.rpartition("\n")[2] if text.startswith("Traceback") else text
        return next((signal for signal, pattern in _SIGNALS.items() if pattern.search(text)), None)
    # Strands ends the agent's turn with its interrupts in place of an answer.
    if span.kind == "agent" and any(message.finish_reason == "interrupt" for message in _reply_if_interrupted(span)):
        return "paused"
    return "paused" if span.kind not in ("llm", "tool") and _returns_a_pause(span.output) else None


def _reply_if_interrupted(span: Span) -> list[Message]:
    return reply_of(span) if "interrupt" in f"{span.output}{span.events}" else []


def _returns_a_pause(output: object) -> bool:
    """LangGraph returns its interrupts in the state, and Pydantic AI the calls that it deferred."""
    if isinstance(output, str) and "__interrupt__" not in output and "approvals" not in output:
        return False
    data = section(decoded(output))
    return bool(data.get("__interrupt__")) or data.keys() >= {"calls", "approvals"}
