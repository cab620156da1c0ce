"""Bring every conclusion in a store up to date with all the runs and labels that it holds."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from misstep.core.finding import Assessment
from misstep.core.settings import Settings
from misstep.core.sketch import Examined
from misstep.discover.conclusion import conclude
from misstep.discover.knowledge import Knowledge
from misstep.facts import Facts
from misstep.store import TraceStore
from misstep.workflows.enact import enact
from misstep.workflows.where import tester

_LEARNED_FROM = 4000
_LEARNED_FROM_ONE_TASK = 1000
_ATTEMPTS = 3


def refresh(held: TraceStore, settings: Settings) -> None:
    # Another scan may add runs meanwhile, and conclusions drawn without them would overwrite its own.
    for _ in range(_ATTEMPTS):
        revision, labels = held.analysis.pending_revision(), held.people.changes()
        if revision is None and labels == held.analysis.labels_learned():
            return
        knowledge = learn(held, settings)
        for batch in held.analysis.batches():
            concluded = conclusions(held, batch, knowledge, settings)
            with held.writing():
                held.analysis.conclude(concluded)
        extend_splits(held, settings)
        held.analysis.settle(revision, labels)


def learn(held: TraceStore, settings: Settings) -> Knowledge:
    knowledge = _knowledge(held)
    # A mode that a person has decided on must go on finding its runs, whatever the next search would prefer.
    curation, proposed = held.people.curation(), {rule.name for rule in knowledge.proposals}
    wanted = {slug for slug in curation.slugs - proposed if curation.status(curation.destination(slug)) != "rejected"}
    mined = (rule for rule in held.rules.all() if (rule.author, rule.status) == ("mining", "proposed"))
    if lapsing := [replace(rule, status="accepted") for rule in mined if rule.name in wanted]:
        enact(held, lapsing, settings)
        knowledge = _knowledge(held)
    held.rules.propose_mined(knowledge.proposals)
    return knowledge


def _knowledge(held: TraceStore) -> Knowledge:
    decided = {rule.name for rule in held.rules.all() if rule.status != "proposed"}
    sample = held.analysis.sample(_LEARNED_FROM, _LEARNED_FROM_ONE_TASK)
    return Knowledge(sample, held.rules.kinds(), decided, held.people.curation().slugs, held.summaries.verdicts())


def extend_splits(held: TraceStore, settings: Settings) -> None:
    """To the runs that have joined a mode since it was split."""
    curation = held.people.curation()
    for split in (move for move in curation.moves if move.where):
        if keys := held.people.untried(split.number, curation.destination(split.mode)):
            test = tester(split.where or "", held, settings)
            held.review.extend_split(split.number, {key: test(key) is True for key in keys})


def conclusions(
    held: TraceStore,
    batch: Mapping[int, Examined],
    knowledge: Knowledge,
    settings: Settings,
    beside: Sequence[Examined] = (),
) -> list[tuple[int, Assessment]]:
    key_of = {run.assessment.id: key for key, run in batch.items()}
    concluded = conclude(
        list(batch.values()), knowledge, lambda name: Facts(held.trace(key_of[name]), settings), beside
    )
    return [(key_of[assessment.id], assessment) for assessment in concluded]
