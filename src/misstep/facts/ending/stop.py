"""Why a run stopped, where the source or the last step says."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from misstep.core.trace import Trace
from misstep.facts.calls.results import error_kind
from misstep.facts.speech.turns import Author

Cause = Literal[
    "context_limit", "step_limit", "error_limit", "provider_error", "timeout", "simulator_error", "exception"
]

_STOP_KEYS = ("stop_reason", "termination_reason", "exit_status", "ended_reason", "error", "exception")
_CAUSE_PATTERNS: dict[Cause, str] = {
    "context_limit": r"context ?(?:window|length|limit|overflow)|prompt is too long|too many tokens|token limit"
    r"|exit context",
    "step_limit": r"max(?:imum)? ?(?:number of )?(?:steps|turns|iterations?|rounds|messages|budget)|need more steps"
    r"|(?:step|turn|iteration|recursion|message|cost) limit|limits ?exceeded|exit cost",
    "error_limit": r"too many errors|exit format|repeated format error",
    "simulator_error": r"^(?:user|simulator) error",
    "provider_error": r"rate ?limit|overloaded|api ?(?:connection |status )?error|infrastructure error|quota"
    r"|exit api",
    "timeout": r"timed? ?out|time limit|deadline exceeded|total execution time|time exceeded",
    "exception": r"error|exception|crash|traceback",
}
_CAUSES = {cause: re.compile(pattern) for cause, pattern in _CAUSE_PATTERNS.items()}
# How a harness, not a model, announces in the conversation that it has stopped the run.
_NOTICE = re.compile(
    r"\W{0,3}(?:(?:api |runtime |fatal |agent )?error\b ?(?:code)?[:\]]"
    r"|[\w.]{2,60}(?:Error|Exception|Exceeded)\b ?[:(]|traceback \(most|exception:"
    r"|(?:agent|run|execution|session|task|request) (?:was |has )?(?:stopped|terminated|aborted|timed out|exceeded)"
    r"|(?:sorry, )?need more steps|(?:i(?:.ve| have)? )?(?:reached|exceeded|hit) (?:the )?max"
    r"|max(?:imum)? (?:number of )?(?:steps|turns|iterations|rounds|context)"
    r"|(?:step|turn|context|token|time) (?:limit|length|window) (?:was )?(?:reached|exceeded)|prompt is too long"
    r"|this model's maximum context)",
    re.IGNORECASE,
)
_WORD_BREAK = re.compile(r"[_-]|(?<=[a-z])(?=[A-Z])")
_LONGEST_NOTICE = 300


class Ending(NamedTuple):
    cause: Cause | None = None
    """None for a run that nothing is known to have stopped."""
    reason: str = ""
    in_last_step: bool = False


def read_ending(trace: Trace, authors: Sequence[Author]) -> Ending:
    if trace.error:
        return Ending(_cause(trace.error) or "exception", _telling_line(trace.error))
    for stated in (trace.stop_reason, *(trace.metadata.get(key) for key in _STOP_KEYS)):
        if isinstance(stated, str) and (cause := _cause(stated)):
            return Ending(cause, _telling_line(stated))
    if trace.open or not authors or trace.messages[-1].tool_calls or authors[-1] == "user":
        return Ending()
    text = (trace.messages[-1].content or "").strip()
    # An agent that hands a tool's error on has not crashed.
    if list(authors[-2:]) == ["result", "agent"] and text == (trace.messages[-2].content or "").strip():
        return Ending()
    from_harness = authors[-1] in ("system", "injected") and len(authors) > 1 and len(text) < _LONGEST_NOTICE
    cause = _cause(text) if from_harness or _NOTICE.match(text) else None
    if authors[-1] == "result":
        # A tool's error is the tool's, unless it is an exception that nothing caught or names a limit of the run.
        fatal = cause in ("context_limit", "step_limit", "timeout") or text.startswith("Traceback (most")
        cause = cause if fatal else None
    return Ending(cause, _telling_line(text), in_last_step=True) if cause else Ending()


def _telling_line(reason: str) -> str:
    lines = reason.strip().split("\n")
    return lines[-1 if lines[0].startswith("Traceback") else 0]


def _cause(reason: str) -> Cause | None:
    telling = _telling_line(reason)
    words = _WORD_BREAK.sub(" ", telling[:400]).lower()
    if re.fullmatch(r"no(?:ne| error)?|null", words):
        return None
    cause = next((cause for cause, pattern in _CAUSES.items() if pattern.search(words)), None)
    if cause == "exception" and error_kind(telling) in ("transient", "blocked"):
        return "provider_error"
    return cause or ("exception" if reason.lstrip().startswith("Traceback") else None)
