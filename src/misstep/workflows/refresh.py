"""Bring every conclusion in a store up to date with all the runs that it holds."""

from misstep.core.settings import Settings
from misstep.core.sketch import Examined
from misstep.discover.conclusion import conclude
from misstep.discover.knowledge import Knowledge
from misstep.facts import Facts
from misstep.store import TraceStore

_LEARNED_FROM = 4000
_LEARNED_FROM_ONE_TASK = 1000
_ATTEMPTS = 3


def refresh(held: TraceStore, settings: Settings) -> None:
    # Another scan may add runs meanwhile, and conclusions drawn without them would overwrite its own.
    for _ in range(_ATTEMPTS):
        if (revision := held.analysis.pending_revision()) is None:
            return
        _conclude_all(held, settings)
        held.analysis.settle(revision)


def _conclude_all(held: TraceStore, settings: Settings) -> None:
    decided = {rule.name for rule in held.rules.all() if rule.status != "proposed"}
    sample = held.analysis.sample(_LEARNED_FROM, _LEARNED_FROM_ONE_TASK)
    knowledge = Knowledge(sample, held.rules.kinds(), decided)
    held.rules.propose_mined(knowledge.proposals)
    for batch in held.analysis.batches():
        _conclude_batch(held, batch, knowledge, settings)


def _conclude_batch(held: TraceStore, batch: dict[int, Examined], knowledge: Knowledge, settings: Settings) -> None:
    key_of = {run.assessment.id: key for key, run in batch.items()}
    concluded = conclude(list(batch.values()), knowledge, lambda name: Facts(held.trace(key_of[name]), settings))
    held.analysis.conclude([(key_of[assessment.id], assessment) for assessment in concluded])
