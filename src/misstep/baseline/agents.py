"""Tell a store's agents apart by their names, system prompts and tools.

What is decided of one agent depends only on the runs that resemble it, and never on their order.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from misstep.baseline.signs import TaskSigns
from misstep.core.finding import slug_term
from misstep.core.rule import Rule
from misstep.core.signs import PAIRS_KEPT, AgentSigns
from misstep.core.trace import digest
from misstep.facts.text.words import name_words

_ALIKE_PROMPTS = 0.4
_CONTAINED_PROMPT = 0.6
_PAIRS_IN_A_TELLING_PROMPT = 8
_PAIRS_IN_A_LONG_PROMPT = 24
_RUNS_OF_A_SETTLED_PROMPT = 10
_SHARED_TOOLS = 0.5
_SAME_TOOLS = 0.7
_TOOLS_THAT_TELL = 3
_FEWEST_RUNS = 5
_MOST_COMPARED = 50
_KNOWN_WORDS = 0.7
_FEWEST_WORDS = 2
_VARIED = "varied"
"""In place of a name or a prompt that no other run has."""


class Choice(NamedTuple):
    """The agents that may have made a run which used no tool, or only rare ones."""

    candidates: tuple[str, ...]
    otherwise: str | None
    """None where its prompt shows that it is one of them."""

    def made_by(self, run: TaskSigns, of_its_task: Collection[str], words: Mapping[str, Set[int]]) -> str:
        """`of_its_task` are the agents that ran the same task, and `words` those that each is asked in."""
        known = {agent: len(words[agent] & set(run.asked)) for agent in self.candidates}
        best = max(self.candidates, key=lambda agent: (agent in of_its_task, known[agent]))
        is_plain = best in of_its_task or known[best] >= max(_FEWEST_WORDS, _KNOWN_WORDS * len(run.asked))
        return best if is_plain or self.otherwise is None else self.otherwise


class Agents(NamedTuple):
    described: dict[str, AgentSigns]
    """By id, each with its commonest prompt and all its tools."""
    makers: dict[AgentSigns, str | Choice]


@dataclass(eq=False)
class _Group:
    """Runs with like prompts and tools."""

    name: str
    prompt: str
    members: list[AgentSigns] = field(default_factory=list)
    tools: Counter[str] = field(default_factory=Counter)
    runs: int = 0

    def add(self, members: Iterable[AgentSigns], counts: Mapping[AgentSigns, int]) -> None:
        for each in members:
            self.members.append(each)
            self.tools.update(dict.fromkeys(each.tools, counts[each]))
            self.runs += counts[each]

    @property
    def signs(self) -> AgentSigns:
        return AgentSigns(self.name, self.prompt, tools=tuple(sorted(self.tools)))

    @property
    def id(self) -> str:
        return self.id_from(min(self.tools, key=lambda tool: (-self.tools[tool], tool)))

    def id_from(self, word: str) -> str:
        return f"{slug_term('_'.join(name_words(word)) or 'tools')}-{digest(self.name, self.prompt, word)[:6]}"


def tell_apart(counts: Mapping[AgentSigns, int]) -> Agents:
    """`counts` has the number of runs with each set of signs."""
    found, runs = Agents({}, {}), Counter[str]()
    for signs, count in counts.items():
        runs[signs.name] += count
    by_name = defaultdict(list)
    for signs in sorted(counts):
        by_name[signs.name if runs[signs.name] > 1 or not signs.name else _VARIED].append(signs)
    for name, own in by_name.items():
        families = _by_prompt(own, counts)
        groups = [group for prompt, kin in families.items() for group in _by_tools(name, prompt, kin, counts)]
        large = [agent for agent in _revisions_joined(groups, counts) if agent.runs >= _FEWEST_RUNS]
        for agent in large:
            found.described[agent.id] = agent.signs
            found.makers.update(dict.fromkeys(agent.members, agent.id))
        order = {agent.id: place for place, agent in enumerate(large)}
        for prompt, kin in families.items():
            _place_the_rest(_Group(name, prompt), kin, counts, order, found)
    return _with_unnamed_joined(found, counts) if "" in by_name and len(by_name) > 1 else found


def _with_unnamed_joined(found: Agents, counts: Mapping[AgentSigns, int]) -> Agents:
    """One source of an agent's runs may name it and another not. Two names are always two agents."""
    runs = Counter[str]()
    for signs, maker in found.makers.items():
        runs[maker if isinstance(maker, str) else maker.otherwise or ""] += counts[signs]
    largest = sorted(found.described, key=lambda agent: (-runs[agent], agent))
    named = [agent for agent in largest if found.described[agent].name][:_MOST_COMPARED]
    described, moved = dict(found.described), dict[str, str]()
    for agent in [agent for agent in largest if not found.described[agent].name][:_MOST_COMPARED]:
        own = found.described[agent]
        alike = [each for each in named if (own.tools or own.prompt) and is_same_agent(own, found.described[each])]
        if len(alike) == 1 and alike[0] not in (*moved, *moved.values()):
            kept, gone = sorted((agent, alike[0]), key=largest.index)
            tools = tuple(sorted({*described[kept].tools, *described.pop(gone).tools}))
            described[kept] = replace(described[kept], name=found.described[alike[0]].name, tools=tools)
            moved[gone] = kept

    def now(maker: str | Choice) -> str | Choice:
        if isinstance(maker, str):
            return moved.get(maker, maker)
        otherwise = maker.otherwise and moved.get(maker.otherwise, maker.otherwise)
        return Choice(tuple(moved.get(each, each) for each in maker.candidates), otherwise)

    return Agents(described, {signs: now(maker) for signs, maker in found.makers.items()})


def applies_to(rule: Rule, agent: AgentSigns) -> bool:
    return not rule.agents or any(is_same_agent(each, agent) for each in rule.agents)


def is_same_agent(one: AgentSigns, other: AgentSigns) -> bool:
    """Under a revised prompt too. A shell or a search alone says little, since many agents have one."""
    if len({one.name, other.name} - {"", _VARIED}) > 1:
        return False
    shared = set(one.tools).intersection(other.tools)
    if (one.tools or other.tools) and (
        not shared or len(shared) < _SAME_TOOLS * min(map(len, (one.tools, other.tools)))
    ):
        return False
    weight = len(shared) + any(len(name_words(tool)) > 1 for tool in shared if not tool.startswith("("))
    # A line added to no prompt at all is a revision too.
    shorter, longer = sorted((one.prompt, other.prompt), key=len)
    has_gained_a_line = bool(shared) and not shorter and longer != _VARIED and not _is_telling(longer)
    return weight >= _TOOLS_THAT_TELL or shorter == longer or has_gained_a_line or _is_revision(shorter, longer)


def _place_the_rest(
    rest: _Group, kin: Sequence[AgentSigns], counts: Mapping[AgentSigns, int], order: Mapping[str, int], found: Agents
) -> None:
    """The runs with a family's prompt whose tools do not settle their agent."""
    known = {maker for each in kin if isinstance(maker := found.makers.get(each), str)}
    candidates = tuple(sorted(known, key=order.__getitem__))
    rest.add((each for each in kin if each not in found.makers), counts)
    if not rest.members:
        return
    own = None if candidates and _is_telling(rest.prompt) else rest.id_from("(other)")
    if own:
        found.described.setdefault(own, rest.signs)
    sole = candidates[0] if len(candidates) == 1 and not own else None if candidates else own
    found.makers.update(dict.fromkeys(rest.members, sole or Choice(candidates, own)))


def _by_prompt(signs: Sequence[AgentSigns], counts: Mapping[AgentSigns, int]) -> dict[str, list[AgentSigns]]:
    """Each family under its commonest prompt."""
    runs, openings = Counter[tuple[str, str]](), Counter[str]()
    for each in signs:
        runs[each.prompt, each.opening] += counts[each]
        openings[each.opening] += counts[each]
    heads: dict[tuple[str, str], str] = {}
    by_opening: dict[str, str] = {}
    holders: dict[str, list[str]] = defaultdict(list)
    for (prompt, opening), count in sorted(runs.items(), key=lambda item: (-item[1], item[0])):
        near = Counter(head for pair in _pairs(prompt) for head in holders[pair][:_MOST_COMPARED])
        head = min(near, key=lambda each: (-near[each], each), default=None)
        if head is None or _likeness(prompt, head) < _ALIKE_PROMPTS:
            # A prompt that is filled with documents or a customer's details keeps only its opening.
            head = by_opening.get(opening) if count < _RUNS_OF_A_SETTLED_PROMPT else None
        if head is None and prompt and openings[opening] == 1:
            head = _VARIED
        elif head is None:
            head = prompt
            for pair in _pairs(prompt):
                holders[pair].append(prompt)
        heads[prompt, opening] = head
        by_opening.setdefault(opening, head)
    families = defaultdict(list)
    for each in signs:
        families[heads[each.prompt, each.opening]].append(each)
    return families


def _by_tools(name: str, prompt: str, kin: Sequence[AgentSigns], counts: Mapping[AgentSigns, int]) -> list[_Group]:
    """Under one real prompt, any tool in common joins two runs. Without one it takes half of their tools."""
    # The tools that runs happen to call are weaker evidence than a long prompt, or a name and a prompt, in common.
    are_listed = sum(counts[each] * (1 if each.lists_tools else -1) for each in kin) > 0
    is_named = name not in ("", _VARIED) and _is_telling(prompt)
    if (is_named or len(_pairs(prompt)) >= _PAIRS_IN_A_LONG_PROMPT) and not are_listed:
        whole = _Group(name, prompt)
        whole.add(kin, counts)
        return [whole] if whole.tools else []
    least = 0.0 if _is_telling(prompt) else _SHARED_TOOLS

    def nearest(tools: Collection[str], among: Sequence[_Group]) -> _Group | None:
        shared = {group: sum(tool in group.tools for tool in tools) for group in among[:_MOST_COMPARED]}
        best = max(shared, key=shared.__getitem__, default=None)
        return best if best and shared[best] and shared[best] >= least * min(len(tools), len(best.tools)) else None

    groups: list[_Group] = []
    for signs in sorted((each for each in kin if each.tools), key=lambda each: (-len(each.tools), -counts[each], each)):
        if not (group := nearest(signs.tools, groups)):
            groups.append(group := _Group(name, prompt))
        group.add([signs], counts)
    while True:
        joined: list[_Group] = []
        for group in sorted(groups, key=_largest_first):
            if home := nearest(group.tools, joined):
                home.add(group.members, counts)
            else:
                joined.append(group)
        if len(joined) == len(groups):
            return joined
        groups = joined


def _revisions_joined(groups: Iterable[_Group], counts: Mapping[AgentSigns, int]) -> Iterator[_Group]:
    agents: list[_Group] = []
    for group in sorted(groups, key=_largest_first):
        signs = group.signs
        if home := next((each for each in agents[:_MOST_COMPARED] if is_same_agent(each.signs, signs)), None):
            home.add(group.members, counts)
        else:
            agents.append(group)
    return iter(sorted(agents, key=_largest_first))


def _largest_first(group: _Group) -> tuple[int, AgentSigns]:
    return -group.runs, group.members[0]


@lru_cache(maxsize=1024)
def _pairs(prompt: str) -> frozenset[str]:
    return frozenset() if prompt == _VARIED else frozenset(prompt[at : at + 4] for at in range(0, len(prompt), 4))


def _is_telling(prompt: str) -> bool:
    """It is more than "You are a helpful assistant"."""
    return len(_pairs(prompt)) >= _PAIRS_IN_A_TELLING_PROMPT


def _comparable(one: str, other: str) -> list[Set[str]]:
    """Each sample holds its prompt's lowest hashes, so the two can be compared only as far as both reach."""
    samples = _pairs(one), _pairs(other)
    reach = min((max(each) for each in samples if len(each) >= PAIRS_KEPT), default="ffff")
    return [{pair for pair in each if pair <= reach} for each in samples]


def _likeness(one: str, other: str) -> float:
    own, theirs = _comparable(one, other)
    return len(own & theirs) / max(len(own | theirs), 1)


def _is_revision(one: str, other: str) -> bool:
    """One of them has most of the other in it."""
    own, theirs = _comparable(one, other)
    return bool(own & theirs) and len(own & theirs) >= _CONTAINED_PROMPT * min(len(own), len(theirs))
