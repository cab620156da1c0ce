import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import locate
from misstep.facts.calls.call import Call
from misstep.facts.speech.damage import memories
from misstep.facts.speech.requests import Request
from misstep.facts.text.words import name_words
from misstep.facts.timeline import Timeline
from misstep.facts.values.extraction import EMAIL, leaves
from misstep.facts.view import Facts

_GENERIC_KEY_WORDS = frozenset(
    "current default primary preferred user customer new value data result text content name id type".split()
)
_VALUE_AFTER = r"\W{0,3}(?:[a-z]+ ){0,3}?(?:is|was|are|:|=)\W{1,4}([^\n;\"]{2,60}?)(?:[.,;\"](?:\s|$)|$| \()"
_MOST_FIELDS = 60
_MOST_STEPS_READ = 50
_SORTS_OF_VALUE = (EMAIL, re.compile(r"\b\d{1,2}:\d\d\b"), re.compile(r"\b\d{1,5}(?: [A-Z][a-z]+){2,3}\b"))


@check(
    Kind(
        name="stale_memory",
        pattern="note_outdated",
        weight=0.85,
        slug="memory-preferred-to-{tool}",
        title="Trusts its memory over a fresh result from {tool}",
        definition="{tool} returned the current value, and the agent went on with an older one that it remembered.",
        fix='Add a memory rule: "Where memory and {tool} disagree, {tool} is right. Use its value, say so, '
        'and update the memory."',
        test="Replay up to the result from {tool}, and assert that the next move uses the fresh value.",
    )
)
def stale_memory(facts: Facts) -> Iterator[Hit]:
    remembered = memories(facts)
    for call in facts.succeeded.items if remembered else ():
        if call.effect != "read" or not call.result:
            continue
        shown = call.result.text.lower()
        for key, fresh in islice(leaves(call.result.data), _MOST_FIELDS):
            for step, line in remembered:
                old = facts.once(_remembered, key, line) or _same_sort_of_value(str(fresh), line)
                if old and old.lower() not in shown and str(fresh).lower() not in line.lower():
                    yield from _uses_of(facts, call, old, str(fresh), f"{key} as {old} (step {step})")


def _remembered(_: Facts, key: str, line: str) -> str | None:
    words = [word for word in name_words(key) if word not in _GENERIC_KEY_WORDS]
    if not words:
        return None
    word = re.escape(words[-1])
    found = re.search(rf"(?i)(?:\b|_){word}{_VALUE_AFTER}", line) or re.search(rf"\bthe ([A-Z]\w+) {word}\b", line)
    return found[1].strip("' ") if found else None


def _uses_of(facts: Facts, lookup: Call, old: str, fresh: str, memory: str) -> Iterator[Hit]:
    if facts.asked.where(_names, old.lower()).count() or not (use := facts.once(_uses, old).first(lookup.answered_at)):
        return
    between = facts.once(_writes_and_replies).earliest(_MOST_STEPS_READ, lookup.answered_at, use.step + 1)
    if not any(fresh.lower() in each.text.lower() for each in between):
        explanation = f"Memory had {memory}. {lookup.name} then returned {fresh}, and the agent used the old value."
        yield Hit(use.step, locate(use.text, use.spelling), explanation, tool=lookup.name, related=[lookup.answered_at])


class _Use(NamedTuple):
    step: int
    text: str
    spelling: str = ""


def _uses(facts: Facts, value: str) -> Timeline[_Use]:
    pattern = re.compile(rf"(?i)(?<!\w){re.escape(value)}(?!\w)")
    found = ((each, pattern.search(each.text)) for each in facts.once(_writes_and_replies).items)
    return Timeline(each._replace(spelling=used[0]) for each, used in found if used)


def _writes_and_replies(facts: Facts) -> Timeline[_Use]:
    writes = (_Use(call.step, call.written) for call in facts.calls if call.writes)
    return Timeline(sorted([*writes, *(_Use(reply.step, facts.text(reply.step)) for reply in facts.said.items)]))


def _names(request: Request, value: str) -> bool:
    return value in request.text.lower()


def _same_sort_of_value(fresh: str, line: str) -> str | None:
    """The one email address, time of day or street address in a memory, where the fresh value is one too."""
    remembered = next((sort.findall(line) for sort in _SORTS_OF_VALUE if sort.match(fresh)), [])
    return str(remembered[0]) if len(remembered) == 1 else None
