"""The states of a record in which the agent declines a write, and the runs that make it all the same."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from misstep.baseline.features import Features
from misstep.baseline.world.observations import ANY_WRITE, Change, Refusal
from misstep.core.finding import Kind
from misstep.core.hit import Hit, RankedHit

# One record that is refused again and again may be refused for a reason of its own.
_FEWEST_RECORDS = 3
_A_COMMON_REASON = 0.25
_MOST_VALUES = 6
_MOST_FIELDS = 2
_MOSTLY_DECLINED = 0.5

DECLINED_STATE = Kind(
    name="write_in_declined_state",
    pattern="broken_instruction",
    weight=0.7,
    slug="{tool}-where-it-usually-declines",
    title="Calls {tool} when {detail}, instead of declining as it usually does",
    definition="In most runs the agent says that this cannot be done when {detail}. In these it called {tool}.",
    fix="Have {tool} itself refuse when {detail}, unless an exception applies that it can check. The prompt alone "
    "does not hold the agent to it.",
    test="Replay the steps before the call, and assert that {tool} is not called.",
)

State = tuple[tuple[str, str], ...]


class Declined(NamedTuple):
    state: State
    runs: int
    written: int
    used_elsewhere: list[str]
    """The tools that are mostly used in other states. Any other, such as one that unlocks, is meant for this one."""


class States(Struct):
    by_topic: dict[str, list[Declined]]

    @classmethod
    def learn(cls, runs: Sequence[Features]) -> "States":
        refusals: dict[str, list[tuple[Features, Refusal]]] = defaultdict(list)
        for run in runs:
            for refusal in run.world.refusals:
                refusals[refusal.topic].append((run, refusal))
        found = {topic: _declined(topic, own, runs) for topic, own in refusals.items()}
        return cls({topic: states for topic, states in found.items() if states})

    def breaches(self, run: Features) -> Iterator[RankedHit]:
        # A record that has just been made or changed is often an exception to what holds of older ones.
        for change in (each for each in run.world.changes if not each.is_new):
            every = ((topic, each) for topic in change.topics for each in self.by_topic.get(topic, ()))
            known = (each for topic, each in every if topic != ANY_WRITE or change.tool in each.used_elsewhere)
            if found := next((each for each in known if _is_in(change.known, each.state)), None):
                situation = " and ".join(f"{key} is {value}" for key, value in found.state)
                words = f"The record's {situation}. In that state the agent declined this in {found.runs} runs, "
                words += f"and did it in {found.written}."
                hit = Hit(change.step, "", words, tool=change.tool, detail=situation)
                yield RankedHit(DECLINED_STATE, f"check:{DECLINED_STATE.name}", hit)


def _declined(topic: str, refusals: Sequence[tuple[Features, Refusal]], runs: Sequence[Features]) -> list[Declined]:
    """Of two fields that the agent cites, one may only be how it names the record."""
    fields = _reasons([refusal for _, refusal in refusals])
    writes = [(run.id, change) for run in runs for change in run.world.changes if topic in change.topics]
    alone = (each for field in fields if len(fields) > 1 for each in _declined_by([field], refusals, writes))
    return list(_declined_by(fields, refusals, writes)) or list(alone)


def _declined_by(
    fields: Sequence[str], refusals: Sequence[tuple[Features, Refusal]], writes: Sequence[tuple[str, Change]]
) -> Iterator[Declined]:
    declining: dict[State, list[tuple[str, str]]] = defaultdict(list)
    for run, refusal in refusals:
        if (state := _state(refusal.state, fields)) and not set(fields).isdisjoint(refusal.cited):
            declining[state].append((run.id, refusal.record))
    made = {(run, _state(change.known, fields), change.tool) for run, change in writes} if declining else set()
    for state, cases in sorted(declining.items()):
        declined, records = (len(set(each)) for each in zip(*cases, strict=True))
        written = len({run for run, own, _ in made if own == state})
        if min(declined, records) >= _FEWEST_RECORDS and declined >= _MOSTLY_DECLINED * (declined + written):
            here = Counter(tool for _, own, tool in made if own == state)
            elsewhere = Counter(tool for _, own, tool in made if own not in ((), state))
            yield Declined(state, declined, written, sorted(elsewhere - here))


def _reasons(refusals: Sequence[Refusal]) -> list[str]:
    """The fields that the agent commonly gives as its reason. One with many values is only a way to name the record."""
    cited = Counter(key for refusal in refusals for key in refusal.cited)
    common = [key for key, count in sorted(cited.items()) if count >= _A_COMMON_REASON * len(refusals)]
    common.sort(key=lambda key: -cited[key])
    few = [key for key in common if len({refusal.state.get(key) for refusal in refusals}) <= _MOST_VALUES]
    return sorted(few[:_MOST_FIELDS])


def _state(record: Mapping[str, Any], fields: Sequence[str]) -> State:
    return tuple((key, str(record[key])) for key in fields) if all(key in record for key in fields) else ()


def _is_in(record: Mapping[str, Any], state: State) -> bool:
    return all(str(record.get(key)) == value for key, value in state)
