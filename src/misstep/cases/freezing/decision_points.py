"""The decision at which a run went wrong: what the agent had seen, what it did, and what good runs did there."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from misstep.cases.case import Chat, Recorded
from misstep.cases.replaying.attempt import LOOKUP_TURNS
from misstep.cases.replaying.matching import arguments_of, normal
from misstep.cases.replaying.played import as_chat
from misstep.core.finding import Assessment, Diagnosis, Finding
from misstep.facts.calls.call import Call
from misstep.facts.view import Facts

_MOST_RECORDED = 60
_LARGEST_RECORDING = 100_000


class DecisionPoint(NamedTuple):
    facts: Facts
    finding: Finding
    step: int
    """Of the move that is put to the test."""

    @property
    def calls(self) -> list[Call]:
        return self.facts.calls_between(self.step, self.step + 1)

    @property
    def call(self) -> Call | None:
        """The one that the finding is about."""
        named = [call for call in self.calls if call.name == self.finding.tool]
        quoted = (call for call in named if self.finding.quote in self.facts.secrets.hide(call.written))
        return next(quoted, next(iter(named or self.calls), None))


class Sibling(NamedTuple):
    """A passing run at the same decision."""

    id: str
    moves: Chat


def decision_points(facts: Facts, run: Assessment, root: Diagnosis) -> Iterator[DecisionPoint]:
    """The root step, or the agent's answer to it where the root is not its own. Then what went wrong after."""
    finding = run.root_finding(root)
    if (step := _decision_for(facts, finding)) is not None:
        yield DecisionPoint(facts, finding, step)
    for later in (each for each in run.findings if each.stands and each.step in root.consequences):
        if facts.authors[later.step] == "agent":
            yield DecisionPoint(facts, later, later.step)


def seen_before(facts: Facts, step: int) -> list[int]:
    """The steps that the agent had in view: not the user's own calls, sub-agents' work or what a summary replaced."""
    summary = max((each for each in facts.steps_by("summary") if each < step), default=0)
    unseen = {call.answered_at for call in facts.user_calls if call.result}
    unseen |= {call.step for call in facts.user_calls if not facts.text(call.step).strip()}
    return [
        each
        for each, author in enumerate(facts.authors[:step])
        if (each >= summary or author == "system") and author != "subagent" and each not in unseen
    ]


def chat_of(facts: Facts, steps: Sequence[int]) -> Chat:
    messages = [as_chat(facts.messages[step]) for step in steps]
    return [{k: v for k, v in each.items() if k != "tool_calls" or each["role"] == "assistant"} for each in messages]


def moves_from(facts: Facts, step: int) -> Chat:
    return chat_of(facts, [each for each in facts.steps_by("agent") if each >= step][: LOOKUP_TURNS + 1])


def at_the_same_decision(point: DecisionPoint, other: Facts) -> Sibling | None:
    """It has made the same calls, of which the same ones failed, and heard from the user as often since the last."""
    wanted = _progress(point.facts, point.step)
    made = sum(wanted[0].values())
    steps = (step for step in other.steps_by("agent") if len(other.calls_between(0, step)) == made)
    step = next((each for each in steps if _progress(other, each) == wanted), None)
    return None if step is None else Sibling(other.trace.id, moves_from(other, step))


def recording_for(point: DecisionPoint, others: Sequence[Facts]) -> list[Recorded]:
    """The lookups made while the world stood as it did at the decision, the run's own first."""
    own = _reads_in_state(point.facts, done := _writes_before(point.facts, point.step))
    calls = sorted(own, key=lambda call: (call.step < point.step, abs(call.step - point.step)))
    # A lookup from before a write may be out of date, but is all that there is to go by.
    calls += (call for other in others if _agrees(point.facts, other) for call in _reads_in_state(other, done))
    calls += (call for call in reversed(point.facts.calls_between(0, point.step)) if _is_read(call))
    found: dict[tuple[str, str], Recorded] = {}
    size = 0
    for call in calls:
        key = (call.name, normal(arguments_of(call)))
        if call.result and key not in found and len(found) < _MOST_RECORDED and size < _LARGEST_RECORDING:
            found[key] = Recorded(call.name, arguments_of(call), call.result.text, call.failed)
            size += len(call.result.text)
    return list(found.values())


def _decision_for(facts: Facts, finding: Finding) -> int | None:
    if facts.messages and facts.authors[finding.step] == "agent":
        return finding.step
    later = [step for step in facts.steps_by("agent") if step > finding.step]
    if cited := [step for step in finding.related_steps if step in later]:
        return cited[0]
    # Retries after an outage are fine, so the decision is what the agent said once they had failed.
    spoken = (step for step in later if not facts.messages[step].tool_calls)
    return next(spoken if finding.kind == "service_error" else iter(later), None)


def _progress(facts: Facts, step: int) -> tuple[Counter[tuple[str, str, bool]], int, bool]:
    calls = facts.calls_between(0, step)
    since = calls[-1].step if calls else -1
    heard = sum(since < each < step for each in facts.requests)
    made = Counter((call.name, normal(arguments_of(call)), call.failed) for call in calls)
    return made, heard, step - 1 in facts.requests


def _is_read(call: Call) -> bool:
    return call.effect == "read" and call.result is not None


def _writes_before(facts: Facts, step: int) -> list[str]:
    return sorted(call.signature for call in facts.calls_between(0, step) if call.writes and not call.failed)


def _reads_in_state(facts: Facts, done: list[str]) -> list[Call]:
    reads, state = [], list[str]()
    for call in facts.calls:
        if call.writes and not call.failed:
            state = sorted([*state, call.signature])
        elif _is_read(call) and state == done:
            reads.append(call)
    return reads


def _agrees(one: Facts, other: Facts) -> bool:
    """Runs of one task may yet have had different data behind their tools."""
    answers = [
        {c.signature: c.result and c.result.text for c in _reads_in_state(each, []) if c.succeeded}
        for each in (one, other)
    ]
    return all(answers[0][signature] == answers[1][signature] for signature in answers[0].keys() & answers[1].keys())
