"""The one view of a trace that every check reads. Each fact is computed once, when first needed."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple, TypeVar

from misstep.core import jsontext
from misstep.core.masking.gate import Secrets
from misstep.core.quotes import excerpt, tail
from misstep.core.settings import Settings
from misstep.core.trace import Trace, digest
from misstep.facts.calls.call import Call
from misstep.facts.calls.pairing import pair_calls
from misstep.facts.coding.testing import TestRun, find_test_runs
from misstep.facts.ending.episodes import Episode, split_episodes
from misstep.facts.ending.stop import Ending, read_ending
from misstep.facts.lazy import lazy
from misstep.facts.speech.approvals import TURNS_REMEMBERED, Approval, Exchange, approval_of, read_exchanges
from misstep.facts.speech.policy import Policy, read_policy
from misstep.facts.speech.replies import Reply
from misstep.facts.speech.requests import Request
from misstep.facts.speech.turns import read_turns, spoken
from misstep.facts.text.language import english_lead
from misstep.facts.timeline import Timeline
from misstep.facts.values.provenance import Provenance

T = TypeVar("T")

_SHORTEST_TELLING_OPENING = 20
_RECENT_TURNS = 20


class _Text(NamedTuple):
    step: int
    text: str

    def whole(self) -> str:
        return self.text


class Facts:
    def __init__(self, trace: Trace, settings: Settings) -> None:
        self.trace = trace
        self.settings = settings
        self.messages = trace.messages
        functions = (tool.get("function") for tool in trace.tools)
        self.schemas: dict[str, dict[str, Any]] = {
            str(function.get("name")): {"annotations": tool.get("annotations")} | function
            for tool, function in zip(trace.tools, functions, strict=True)
            if isinstance(function, dict)
        }
        turns = read_turns(trace)
        self.authors = turns.authors
        every_call, self.orphan_results = pair_calls(trace, turns, self.schemas, settings.tools.effects)
        self.calls = [call for call in every_call if not call.by_user]
        """The agent's own. In some tests the user has tools too."""
        self.user_calls = [call for call in every_call if call.by_user]
        self._call_steps = [call.step for call in self.calls]
        agent_steps, user_steps = self.steps_by("agent"), self.steps_by("user")
        leads = [english_lead(self.text(step)) for step in (*user_steps[:3], *agent_steps[-1:])]
        # Terse messages may have no word that tells, and are then taken to be in the prompt's language.
        is_terse = not any(leads) and all(self.text(step).isascii() for step in (*user_steps[:3], *agent_steps[-1:]))
        self.is_english = english_lead(self.system_prompt) > 0 if is_terse else sum(leads) > 0 and min(leads) >= -1
        telling = self._telling_steps(agent_steps)
        self.replies = {
            step: Reply(step, spoken(self.messages[step]), self.is_english, closely=step in telling)
            for step in agent_steps
        }
        self.requests = {
            step: Request(step, text, self.is_english) for step in user_steps if (text := self.text(step)).strip()
        }
        self._kept: dict[Hashable, Any] = {}

    def _telling_steps(self, agent_steps: list[int]) -> set[int]:
        """Where the agent says how things went: its last two turns, and its words after a write that failed."""
        after_failures = (call.answered_at + 1 for call in self.calls if call.failed and call.writes)
        return {*agent_steps[-2:], *after_failures}.difference(self._call_steps)

    def once(self, compute: Callable[..., T], *given: Hashable) -> T:
        """`compute(facts, *given)`, worked out only the first time."""
        if (compute, given) not in self._kept:
            self._kept[compute, given] = compute(self, *given)
        kept: T = self._kept[compute, given]
        return kept

    def text(self, step: int) -> str:
        return self.messages[step].content or ""

    def steps_by(self, *authors: str) -> list[int]:
        return [step for step, author in enumerate(self.authors) if author in authors]

    def first_shown(self, text: str, *authors: str) -> int:
        """The first step by one of these authors that has the text as it stands, else the number of steps."""
        found = self.once(Facts._texts_by, *authors).first_with(_Text.whole, text)
        return found.step if found else len(self.messages)

    def _texts_by(self, *authors: str) -> Timeline[_Text]:
        return Timeline(_Text(step, self.text(step)) for step in self.steps_by(*authors))

    def speaker(self, step: int) -> str:
        message = self.messages[step]
        return message.subagent or (message.name if message.role != "tool" else None) or message.role

    def quote_of(self, step: int, *, closing: bool = False) -> str:
        """Something to quote of a step that is evidence as a whole."""
        if text := self.text(step).strip():
            return tail(text) if closing else excerpt(text)
        return next((call.function.name for call in self.messages[step].tool_calls), "")

    def calls_between(self, start: int, end: int | None = None) -> list[Call]:
        """A copy of the agent's calls from step `start` up to, but not at, `end`. In a loop, ask `called` instead."""
        stop = len(self.calls) if end is None else bisect_left(self._call_steps, end)
        return self.calls[bisect_left(self._call_steps, start) : stop]

    def replies_between(self, start: int, end: int | None = None) -> Iterator[Reply]:
        return self.said.between(start, end)

    def exchanges_before(self, step: int) -> list[Exchange]:
        """Of a long conversation, the opening one and the latest."""
        return self._opening_and_latest(_RECENT_TURNS, step)

    def _opening_and_latest(self, most: int, step: int) -> list[Exchange]:
        opening = self.exchanged.earliest(1, 0, step)
        return opening and opening + self.exchanged.latest(most, opening[0].step + 1, step)

    def episode_at(self, step: int) -> int:
        return bisect_right(self.episodes, step, key=lambda episode: episode.start) - 1

    def approval(self, call: Call) -> Approval:
        return self.once(Facts._approval, call)

    def _approval(self, call: Call) -> Approval:
        return approval_of(call, self._opening_and_latest(TURNS_REMEMBERED, call.step))

    def worked_later(self, call: Call) -> bool:
        """Whether the same tool gave a good result after this call."""
        return self._last_success.get(call.name, -1) > call.answered_at

    @lazy
    def called(self) -> Timeline[Call]:
        return Timeline(self.calls)

    @lazy
    def succeeded(self) -> Timeline[Call]:
        return Timeline(call for call in self.calls if call.succeeded)

    @lazy
    def fruitful(self) -> Timeline[Call]:
        """The calls that succeeded, other than lookups that found nothing."""
        return Timeline(call for call in self.succeeded.items if not call.found_nothing)

    @lazy
    def said(self) -> Timeline[Reply]:
        """The replies that have text."""
        return Timeline(reply for reply in self.replies.values() if reply.parts)

    @lazy
    def asked(self) -> Timeline[Request]:
        return Timeline(self.requests.values())

    @lazy
    def exchanged(self) -> Timeline[Exchange]:
        return Timeline(self.exchanges)

    @lazy
    def _last_success(self) -> dict[str, int]:
        return {call.name: call.answered_at for call in self.fruitful.items}

    @lazy
    def calls_by_signature(self) -> dict[str, list[Call]]:
        groups = defaultdict(list)
        for call in self.calls:
            groups[call.signature].append(call)
        return dict(groups)

    @lazy
    def call_answered_at(self) -> dict[int, Call]:
        return {call.result.step: call for call in (*self.calls, *self.user_calls) if call.result}

    @lazy
    def writes(self) -> list[Call]:
        """Calls that change something outside the agent's workspace."""
        return [call for call in self.calls if call.acts_outside]

    @lazy
    def exchanges(self) -> list[Exchange]:
        return read_exchanges(self.replies, self.requests)

    @lazy
    def episodes(self) -> list[Episode]:
        return split_episodes(self.authors, self.replies, self.requests, set(self._call_steps))

    @lazy
    def closings(self) -> list[tuple[Episode, Reply]]:
        """The replies with which the agent left off. That of a session still open may yet be followed up."""
        settled = self.episodes[:-1] if self.trace.open else self.episodes
        return [(episode, episode.closing) for episode in settled if episode.closing]

    @lazy
    def final_reply(self) -> Reply | None:
        return None if self.trace.open else self.episodes[-1].closing

    @lazy
    def ending(self) -> Ending:
        return read_ending(self.trace, self.authors)

    @lazy
    def system_prompt(self) -> str:
        return "\n".join(self.text(step) for step in self.steps_by("system"))

    @lazy
    def policy(self) -> Policy:
        return read_policy(self.system_prompt)

    @lazy
    def has_tools(self) -> bool:
        return bool(self.calls or self.schemas or self.policy.mentions_tools)

    @lazy
    def results_complete(self) -> bool:
        """The trace holds what the agent was shown, so a value that is not in it was not given."""
        unanswered = any(call.result is None and call.step < len(self.messages) - 1 for call in self.calls)
        return not unanswered and not self.trace.gaps and "summary" not in self.authors

    @lazy
    def provenance(self) -> Provenance:
        given = [(step, self.text(step)) for step, author in enumerate(self.authors) if author != "agent"]
        # A session's state fills the prompt, in frameworks that log the one and not the other.
        standing = [self.trace.tools, self.trace.metadata.get("state")]
        stated = [] if self.requests else [(-1, self.trace.goal or "")]
        return Provenance([(-1, jsontext.dumps(standing)), *stated, *given], self.requests)

    @lazy
    def secrets(self) -> Secrets:
        return Secrets.of(self.trace)

    @property
    def masked(self) -> "Facts":
        """Of the same run with its secrets hidden, for what other runs' findings and mined rules may repeat."""
        return Facts(self.secrets.hide(self.trace, apart=True), self.settings) if self.secrets else self

    @lazy
    def test_runs(self) -> list[TestRun]:
        return find_test_runs(self.calls)

    @lazy
    def siblings(self) -> str | None:
        """The key that runs of one task share."""
        if self.trace.generated:
            return None
        if self.trace.task:
            return digest(self.trace.task)
        texts = (request.text for request in list(self.requests.values())[:2])
        opening = self.trace.goal or next((text for text in texts if len(text) >= _SHORTEST_TELLING_OPENING), None)
        return digest(self.system_prompt, opening.strip()) if opening else None
