"""All that is learned of the agent's world. Outcomes play no part."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from misstep.baseline.features import Features
from misstep.baseline.world.conditions import CONDITION_DROPPED, Conditions
from misstep.baseline.world.echoes import RESULT_UNLIKE_REQUEST, Echoes
from misstep.baseline.world.invariants import BROKEN_RECORD, Invariants
from misstep.baseline.world.remedies import CLAIMED_WHILE_FAILING, LEFT_FAILING, Remedies
from misstep.baseline.world.sources import NO_TOOL, SOURCE_UNTRIED, Sources
from misstep.baseline.world.states import DECLINED_STATE, States
from misstep.core.hit import RankedHit

WORLD_KINDS = {
    kind.name: kind
    for kind in (
        BROKEN_RECORD,
        DECLINED_STATE,
        LEFT_FAILING,
        CLAIMED_WHILE_FAILING,
        NO_TOOL,
        SOURCE_UNTRIED,
        RESULT_UNLIKE_REQUEST,
        CONDITION_DROPPED,
    )
}


class World(Struct):
    states: States
    invariants: Invariants
    remedies: Remedies
    sources: Sources
    echoes: Echoes
    conditions: Conditions

    @classmethod
    def learn(cls, runs: Sequence[Features]) -> "World":
        return cls(
            States.learn(runs),
            Invariants.learn(runs),
            Remedies.learn(runs),
            Sources.learn(runs),
            Echoes.learn(runs),
            Conditions.learn(runs),
        )

    def breaches(self, run: Features) -> Iterator[RankedHit]:
        for learned in (self.states, self.invariants, self.remedies, self.sources, self.echoes, self.conditions):
            yield from learned.breaches(run)
