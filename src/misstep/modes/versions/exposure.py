"""The runs in which a mode could have happened."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from misstep.baseline import Features, is_same_agent
from misstep.core.finding import Diagnosis, Kind
from misstep.core.rule import Rule
from misstep.core.settings import Settings
from misstep.core.signs import AgentSigns
from misstep.facts.calls.move import Move, State
from misstep.facts.text.words import name_words, stem
from misstep.facts.view import Facts
from misstep.modes.summary import Member
from misstep.modes.tables.runs import Store
from misstep.rules import evaluate_counting

# To make the call at all is the fault here, so a run that rightly left it out had the chance too.
_THE_CALL_IS_THE_FAULT = frozenset(
    "broken_instruction overreach unapproved_effect imagined_tool obeyed_injection odd_habit".split()
)
_SETBACKS: dict[State, str] = {"error": "in which {} failed", "empty": "in which {} found nothing"}


class Run(NamedTuple):
    key: int
    agent: str
    features: Features


class Exposure(NamedTuple):
    words: str
    holds: Callable[[Run], bool]


class Exposures:
    """Each is worked out from both versions together, so that neither is favoured."""

    def __init__(self, held: Store, sides: Sequence[Sequence[Run]], settings: Settings) -> None:
        self._held, self._settings, self._runs = held, settings, {run.key: run for side in sides for run in side}
        self._agents_of_each_side = [{run.agent for run in side} for side in sides]
        self._has_ungraded_runs = any(not run.features.outcome for run in self._runs.values())
        self._agents = held.groups.agents()
        self._project_of = cache(lambda key: held.analysis.assessment(key).project)
        self._rules = {rule.name: rule for rule in (*held.rules.all(), *settings.rules)}

    def of(self, members: Sequence[Member], kinds: Mapping[str, Kind], project: str | None = None) -> Exposure:
        """`project` is given for a mode that is of one project alone."""
        own = [self._agents.get(agent, AgentSigns()) for agent in {each.agent_id for each in members}]
        related = {name for name, signs in self._agents.items() if any(_is_related(signs, each) for each in own)}
        related.update(each.agent_id for each in members)
        # The user has said that these are two versions, even if one is rewritten past recognition.
        for side in [side for side in self._agents_of_each_side if not side & related]:
            related.update(name for name in side if self._may_be_a_version(name, own))
        words, holds = next(self._situations(members, kinds), ("of the agent", lambda _: True))
        if project is not None:
            return Exposure(f"runs in {project}", lambda run: self._project_of(run.key) == project)
        if self._has_ungraded_runs and self._needs_outcomes(members, kinds):
            return Exposure(
                f"graded runs {words}", lambda run: bool(run.features.outcome) and run.agent in related and holds(run)
            )
        return Exposure(f"runs {words}", lambda run: run.agent in related and holds(run))

    def _may_be_a_version(self, name: str, own: Sequence[AgentSigns]) -> bool:
        """Among several agents, one with other tools and another prompt is simply another agent."""
        is_alone = all(len(side) == 1 for side in self._agents_of_each_side)
        signs = self._agents.get(name, AgentSigns())
        return is_alone or any(not each.tools or (each.name, each.prompt) == (signs.name, signs.prompt) for each in own)

    def _situations(self, members: Sequence[Member], kinds: Mapping[str, Kind]) -> Iterator[Exposure]:
        """Those that every run of the mode was in, the narrowest first."""
        names, tools = {each.kind for each in members}, {each.tool or "" for each in members}
        slugs = {kinds[name].slug for name in names}
        rules = [rule for rule in self._rules.values() if rule.kind.slug in slugs and (rule.applies or rule.clause)]
        if rules and names <= {rule.name for rule in rules}:
            yield Exposure("to which its rule applied", lambda run: any(self._applies(rule, run) for rule in rules))
        if "" in tools:
            return
        named = min(tools) if len(tools) == 1 else "one of its tools"
        shown = [(self._moves(each, tools), self._root_step(each)) for each in members]
        for state, words in _SETBACKS.items():
            if all(any(m.state == state and m.result_step < root for m in moves) for moves, root in shown):
                yield Exposure(words.format(named), _having(tools, state))
        is_the_fault = any(kinds[name].pattern in _THE_CALL_IS_THE_FAULT or name == "needless_write" for name in names)
        if not is_the_fault and all(any(move.step <= root for move in moves) for moves, root in shown):
            yield Exposure(f"that call {named}", _having(tools, None))
        calls = _having(tools, None)
        for verb in name_words(named)[:1] if len(tools) == 1 else ():
            if all(stem(verb) in self._runs[each.key].features.request for each in members):
                yield Exposure(f"that are asked to {verb}, or call {named}", partial(_asks_or_does, stem(verb), calls))

    def _moves(self, member: Member, tools: set[str]) -> list[Move]:
        return [move for move in self._runs[member.key].features.moves if move.tool in tools]

    def _root_step(self, member: Member) -> int:
        return self._diagnosis(member).step

    def _diagnosis(self, member: Member) -> Diagnosis:
        run = self._held.analysis.assessment(member.key)
        return min((each for each in (*run.diagnoses, *run.friction) if each.kind == member.kind), key=lambda d: d.step)

    def _needs_outcomes(self, members: Sequence[Member], kinds: Mapping[str, Kind]) -> bool:
        """It was found only in failed runs, and by setting them beside passing ones."""
        is_learned = (kinds[each.kind].support or self._diagnosis(each).by == "compare" for each in members)
        return all(each.outcome == "fail" for each in members) and all(is_learned)

    def _applies(self, rule: Rule, run: Run) -> bool:
        return evaluate_counting(rule, Facts(self._held.trace(run.key), self._settings), ())[1]


def _having(tools: set[str], state: State | None) -> Callable[[Run], bool]:
    return lambda run: any(move.tool in tools and state in (None, move.state) for move in run.features.moves)


def _asks_or_does(verb: str, calls: Callable[[Run], bool], run: Run) -> bool:
    return verb in run.features.request or calls(run)


def _is_related(one: AgentSigns, other: AgentSigns) -> bool:
    """A new version may have another name and another prompt, and seldom has all new tools."""
    shared = len(set(one.tools).intersection(other.tools))
    has_the_tools = 2 * shared >= max(len(one.tools), len(other.tools))
    return has_the_tools or is_same_agent(one, other) or bool(one.name and one.name == other.name)
