"""The second pass of a scan: set runs beside the others, with what the store as a whole teaches."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from misstep.core.finding import Assessment
from misstep.core.rule import Rule
from misstep.core.settings import Settings
from misstep.core.sketch import Examined
from misstep.discover.conclusion import conclude
from misstep.discover.knowledge import Knowledge
from misstep.discover.tasks import LARGEST_PANEL
from misstep.facts import Facts
from misstep.store import TraceStore
from misstep.store.analysis import Lot
from misstep.store.fits import Fit
from misstep.store.records import Packer
from misstep.workflows.enact import enact
from misstep.workflows.processes import Workers
from misstep.workflows.where import tester

_LEARNED_FROM = 4000
_LEARNED_FROM_ONE_TASK = 1000
_LOTS_WORTH_WORKERS = 25
_ATTEMPTS = 3


class Lesson(NamedTuple):
    knowledge: Knowledge
    settings: Settings
    refit: Fit | None
    """Set if it is new, and every run must be concluded again."""

    def conclude(self, lot: Lot) -> list[tuple[int, Assessment]]:
        packer = Packer()
        runs = [packer.unpack(examination, Examined) for _, examination, _ in lot.runs]
        held = {run.assessment.id: (key, stored) for run, (key, _, stored) in zip(runs, lot.runs, strict=True)}
        beside = [packer.unpack(examination, Examined) for examination in lot.beside]
        concluded = conclude(
            runs, self.knowledge, lambda name: Facts(held[name][1].trace(packer), self.settings), beside
        )
        return [(held[assessment.id][0], assessment) for assessment in concluded]


def refresh(held: TraceStore, settings: Settings, workers: Workers | None = None, *, refit: bool = False) -> None:
    if workers is None:
        with Workers() as own:
            return refresh(held, settings, own, refit=refit)
    # Another scan may add runs meanwhile, and conclusions drawn without them would overwrite its own.
    for attempt in range(_ATTEMPTS):
        is_due = held.fits.is_due() or (refit and not attempt)
        if not is_due and not held.analysis.unconcluded(is_live=False, most=1):
            break
        lesson = learn(held, settings, refit=is_due)
        lots = lots_of(held, None if lesson.refit else held.analysis.unconcluded(is_live=False))
        for _, concluded in workers.map(lesson._replace(refit=None).conclude, lots, worth_starting=_LOTS_WORTH_WORKERS):
            with held.writing():
                held.analysis.mark_concluded(held.analysis.conclude(concluded or ()), is_live=False)
        extend_splits(held, settings)
        if lesson.refit:
            held.fits.settle(lesson.refit)
    return None


def lots_of(held: TraceStore, keys: list[int] | None) -> Iterator[Lot]:
    return held.analysis.lots(keys, LARGEST_PANEL + 1)


def learn(held: TraceStore, settings: Settings, *, refit: bool) -> Lesson:
    if not refit:
        knowledge = _knowledge(held, held.fits.last().sample)
        # A run that was learned from may have been changed since.
        if {rule.name for rule in knowledge.proposals} == {rule.name for rule in _mined(held)}:
            return Lesson(knowledge, settings, None)
    fit = replace(held.fits.now(), sample=held.analysis.sample(_LEARNED_FROM, _LEARNED_FROM_ONE_TASK))
    knowledge = _knowledge(held, fit.sample)
    # A mode that a person has decided on must go on finding its runs, whatever the next search would prefer.
    curation, proposed = held.people.curation(), {rule.name for rule in knowledge.proposals}
    wanted = {slug for slug in curation.slugs - proposed if curation.status(curation.destination(slug)) != "rejected"}
    if lapsing := [replace(rule, status="accepted") for rule in _mined(held) if rule.name in wanted]:
        enact(held, lapsing, settings)
        return learn(held, settings, refit=True)
    held.rules.propose_mined(knowledge.proposals)
    return Lesson(knowledge, settings, fit)


def _mined(held: TraceStore) -> list[Rule]:
    return [rule for rule in held.rules.all() if (rule.author, rule.status) == ("mining", "proposed")]


def _knowledge(held: TraceStore, keys: list[int]) -> Knowledge:
    decided = {rule.name for rule in held.rules.all() if rule.status != "proposed"}
    sample = list(held.analysis.examinations(keys).values())
    return Knowledge(sample, held.rules.kinds(), decided, held.people.curation().slugs, held.summaries.verdicts())


def extend_splits(held: TraceStore, settings: Settings) -> None:
    """To the runs that have joined a mode since it was split."""
    curation = held.people.curation()
    for split in (move for move in curation.moves if move.where):
        if keys := held.people.untried(split.number, curation.destination(split.mode)):
            test = tester(split.where or "", held, settings)
            held.review.extend_split(split.number, {key: test(key) is True for key in keys})
