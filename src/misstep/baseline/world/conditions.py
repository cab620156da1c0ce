"""The words of a request that the agent usually passes on to its tools, and the runs that leave one out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from misstep.baseline.features import Features
from misstep.core.finding import Kind
from misstep.core.hit import Hit, RankedHit

_FEWEST_TASKS = 5
_NEARLY_ALWAYS = 0.8
_MOST_TERMS = 2000

CONDITION_DROPPED = Kind(
    name="condition_not_passed_on",
    pattern="drift",
    weight=0.65,
    slug="condition-not-passed-to-{tool}",
    title="Given a condition that it usually passes to {tool}, leaves it out of every call",
    definition="A word of the request, such as a filter or an option, goes into a call in nearly every run that has "
    "it. In these runs it is in no call, and in nothing that came back.",
    fix='Add to the system prompt: "List each condition in the request, and check that your call to {tool} has them '
    'all."',
    test="Replay the steps before the call to {tool}, and assert that it has the condition.",
)


class Conditions(Struct):
    passed: dict[str, tuple[str, int, int]]
    """For each stem, the tool that most often gets it, the runs that pass it on and the runs that have it."""

    @classmethod
    def learn(cls, runs: Sequence[Features]) -> "Conditions":
        tools, tasks = defaultdict[str, Counter[str]](Counter), defaultdict[str, set[str]](set)
        for run in runs:
            for term, tool in run.world.passed.items():
                tools[term][tool] += 1
                tasks[term].add(run.group)
        dropped = Counter(term for run in runs for term in run.world.dropped)
        common = sorted(
            (term for term in tasks if len(tasks[term]) >= _FEWEST_TASKS), key=lambda t: (-len(tasks[t]), t)
        )
        found = {}
        for term in common[:_MOST_TERMS]:
            tool, count = min(tools[term].items(), key=lambda each: (-each[1], each[0]))
            if count >= _NEARLY_ALWAYS * (having := tools[term].total() + dropped[term]):
                found[term] = tool, count, having
        return cls(found)

    def breaches(self, run: Features) -> Iterator[RankedHit]:
        if run.fault or run.close != "answer":
            return
        for term, word in run.world.dropped.items():
            tool, count, having = self.passed.get(term, ("", 0, 0))
            if calls := [move for move in run.own_moves if move.tool == tool and move.state in ("ok", "empty")]:
                words = f'The request says "{word}", and no call does. {count} of the {having} runs with that word '
                hit = Hit(calls[-1].step, "", f"{words}pass it to {tool}.", tool=tool, detail=word)
                yield RankedHit(CONDITION_DROPPED, f"check:{CONDITION_DROPPED.name}", hit)
                return
