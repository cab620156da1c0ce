"""A trace's facts to the signs of its agent and its task."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, islice, pairwise
from zlib import crc32

from msgspec import Struct

from misstep.core.signs import PAIRS_KEPT, AgentSigns
from misstep.core.trace import digest
from misstep.facts.text.alphabet import Alphabet
from misstep.facts.values.extraction import identifiers
from misstep.facts.values.provenance import squeeze
from misstep.facts.view import Facts

_LETTERS = Alphabet(r"[^\W\d_]")
_SHORTEST_WORD = 4
_PROMPT_READ = 20_000

_OPENING_WORDS = 12
_REQUESTS_READ = 6
_REQUEST_READ = 2000
_WORDS_KEPT = 32
_CALLS_READ = 6
# The first ones say whose request it is. Later ones, such as a product's, are shared by chance.
_IDENTIFIERS_KEPT = 3
_SHORTEST_ACCOUNT = 5


class TaskSigns(Struct, frozen=True, order=True, array_like=True):
    asked: tuple[int, ...] = ()
    """The words of the first requests."""
    named: tuple[int, ...] = ()
    """The first identifiers that the user gave."""
    used: tuple[int, ...] = ()
    """The first identifiers in its calls."""


class Signs(Struct, frozen=True):
    agent: AgentSigns
    claim: str | None
    """Equal for runs with the same `task`, or else with the same system prompt and opening request."""
    task: TaskSigns


def signs_of(facts: Facts) -> Signs:
    said = [each.text[:_REQUEST_READ] for each in islice(facts.requests.values(), _REQUESTS_READ)]
    said = [text[:_REQUEST_READ] for text in (facts.trace.goal,) if text] + said
    given = (leaf.value for call in facts.calls[:_CALLS_READ] if call.command is None for leaf in call.values)
    task = TaskSigns(
        asked=tuple(sorted({word >> 16 for word in _first(chain.from_iterable(map(_words, said)), _WORDS_KEPT)})),
        named=_first(_identifiers(said), _IDENTIFIERS_KEPT),
        used=_first(_identifiers(str(value)[:_REQUEST_READ] for value in given), _IDENTIFIERS_KEPT),
    )
    prompt, opening = _prompt_signs(facts.system_prompt[:_PROMPT_READ])
    # What a probe made is placed among the real agents, and has no say in telling them apart.
    tools = () if facts.trace.generated else _tools(facts)
    agent = AgentSigns(facts.trace.agent or "", prompt, opening, tools, lists_tools=bool(tools and facts.schemas))
    return Signs(agent, facts.siblings, task)


def _tools(facts: Facts) -> tuple[str, ...]:
    # A fenced command is named for its language, which would pass for another agent's tool.
    tools = set(facts.schemas) or {
        "(fenced commands)" if call.fenced and call.command else call.name for call in facts.calls
    }
    speakers = {name for step in facts.replies if (name := facts.messages[step].name)}
    return tuple(sorted(tools | {"(team)", *speakers} if len(speakers) > 1 else tools))


@lru_cache(maxsize=64)
def _prompt_signs(prompt: str) -> tuple[str, str]:
    if not (words := _words(prompt)):
        return "", ""
    pairs = sorted({crc32(f"{one} {other}".encode()) >> 16 for one, other in pairwise(["", *words])})
    return "".join(f"{pair:04x}" for pair in pairs[:PAIRS_KEPT]), digest(words[:_OPENING_WORDS])[:8]


def _words(text: str) -> list[str]:
    return [word for word in _LETTERS.runs(text.lower()) if len(word) >= _SHORTEST_WORD]


def _identifiers(texts: Iterable[str]) -> Iterable[str]:
    found = map(squeeze, chain.from_iterable(map(identifiers, texts)))
    return (each for each in found if len(each) >= _SHORTEST_ACCOUNT)


def _first(values: Iterable[str], most: int) -> tuple[int, ...]:
    kept: set[str] = set()
    for value in values:
        kept.add(value)
        if len(kept) == most:
            break
    return tuple(sorted(crc32(value.encode()) for value in kept))
