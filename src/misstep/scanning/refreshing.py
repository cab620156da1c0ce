"""The second pass of a scan: set runs beside the others, with what their agent's runs teach."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from misstep.baseline import LARGEST_PANEL, Baseline, Fit, applies_to
from misstep.core.finding import Assessment, Support
from misstep.core.rule import Rule
from misstep.core.settings import Settings
from misstep.core.signs import AgentSigns
from misstep.facts.view import Facts
from misstep.modes import Catalogue, Lot, Store, tester
from misstep.scanning.conclusion import conclude
from misstep.scanning.grouping import regroup
from misstep.scanning.processes import Workers
from misstep.scanning.stored_rules import apply_rules
from misstep.store import Packer

_LEARNED_FROM = 4000
_LEARNED_FROM_ONE_TASK = 1000
_LOTS_WORTH_WORKERS = 25
_ATTEMPTS = 3


class Lesson(NamedTuple):
    baseline: dict[str, Baseline]
    """By agent."""
    settings: Settings
    fit: Fit
    refitted: set[str]
    """The agents that were learned afresh, or have gone. Each of their runs must be concluded again."""

    def conclude(self, lot: Lot) -> list[tuple[int, Assessment]]:
        packer = Packer()
        runs = [examination.unpacked(packer) for _, examination, _ in lot.runs]
        held = {run.assessment.id: (key, stored) for run, (key, _, stored) in zip(runs, lot.runs, strict=True)}
        beside = [examination.unpacked(packer) for examination in lot.beside]
        baseline = self.baseline.get(lot.agent) or Baseline([], self.baseline[""].kinds)
        concluded = conclude(runs, baseline, lambda name: Facts(held[name][1].trace(packer), self.settings), beside)
        return [(held[assessment.id][0], assessment) for assessment in concluded]


def refresh(held: Store, settings: Settings, workers: Workers | None = None, *, refit: bool = False) -> None:
    if workers is None:
        with Workers() as own:
            return refresh(held, settings, own, refit=refit)
    # Another scan may add runs meanwhile, and conclusions drawn without them would overwrite its own.
    for attempt in range(_ATTEMPTS):
        afresh = refit and not attempt
        regroup(held, settings, afresh=afresh)
        _find_teachers(held, settings)
        waiting = held.analysis.unconcluded(is_live=False)
        if not (afresh or waiting or held.fits.due()):
            break
        lesson = learn(held, settings, held.groups.agents_of(waiting), refit=afresh)
        lots = lots_of(held, waiting, lesson.refitted)
        for _, concluded in workers.map(lesson._replace(fit=Fit()).conclude, lots, worth_starting=_LOTS_WORTH_WORKERS):
            with held.writing():
                held.analysis.mark_concluded(held.analysis.conclude(concluded or ()), is_live=False)
        extend_splits(held, settings)
        if lesson.refitted:
            held.fits.settle(lesson.fit)
    return None


def lots_of(held: Store, keys: list[int], agents: Collection[str] = ()) -> Iterator[Lot]:
    """These runs, and all those of these agents."""
    return held.analysis.lots(keys, agents, LARGEST_PANEL + 1)


def learn(held: Store, settings: Settings, wanted: Collection[str], *, refit: bool = False) -> Lesson:
    """Of the `wanted` agents, and of those that are due to be learned again."""
    last, fit, described = held.fits.last(), held.fits.now(), held.groups.agents()
    due = held.fits.due() | (fit.agents.keys() if refit else set())
    baseline = {"": Baseline([], Catalogue(held.rules.kinds()))}
    for agent, own in fit.agents.items():
        signs = described.get(agent, AgentSigns())
        if agent in last.agents and agent not in due and agent in wanted:
            baseline[agent] = _baseline(held, agent, signs, last.agents[agent].sample)
            # A run that was learned from may have been changed since.
            due |= {agent} if baseline[agent].proposals != last.agents[agent].proposals else set()
        if agent in last.agents and agent not in due:
            fit.agents[agent] = last.agents[agent]
            continue
        own.sample = held.analysis.sample(agent, _LEARNED_FROM, _LEARNED_FROM_ONE_TASK)
        baseline[agent] = _baseline(held, agent, signs, own.sample)
        own.proposals = baseline[agent].proposals
    if not due:
        return Lesson(baseline, settings, fit, due)
    proposals = _proposals(fit, described)
    if lapsing := _lapsing(held, {rule.name for rule in proposals}):
        apply_rules(held, lapsing, settings)
        return learn(held, settings, wanted)
    held.rules.propose_mined(proposals)
    return Lesson(baseline, settings, fit, due)


def _find_teachers(held: Store, settings: Settings) -> None:
    """A mined rule from a store or an export of format 1 does not say which agent taught it."""
    for rule in held.rules.all():
        if rule.author == "mining" and rule.runs and not rule.agents:
            described = held.groups.agents()
            if agents := tuple(described[name] for name in held.summaries.agents_failing(rule.name)):
                apply_rules(held, [replace(rule, agents=agents)], settings)


def _proposals(fit: Fit, described: Mapping[str, AgentSigns]) -> list[Rule]:
    """Two agents can each teach the same rule. It is listed once."""
    taught = defaultdict(list)
    for agent, own in sorted(fit.agents.items()):
        for rule in own.proposals:
            taught[rule.name].append(replace(rule, agents=(described.get(agent, AgentSigns()),)))
    return [
        replace(
            same[0],
            agents=tuple(rule.agents[0] for rule in same),
            support=Support.summed([rule.support for rule in same if rule.support]),
        )
        for same in taught.values()
    ]


def _lapsing(held: Store, proposed: Collection[str]) -> list[Rule]:
    """A mode that a person has decided on must go on finding its runs, whatever the next search would prefer."""
    curation = held.people.curation()
    kept = {slug for slug in curation.slugs if curation.status(curation.destination(slug)) != "rejected"}
    mined = (rule for rule in held.rules.all() if (rule.author, rule.status) == ("mining", "proposed"))
    return [replace(rule, status="accepted") for rule in mined if rule.name in kept and rule.name not in proposed]


def _baseline(held: Store, agent: str, signs: AgentSigns, keys: list[int]) -> Baseline:
    rules = [rule for rule in held.rules.all() if rule.status != "proposed"]
    decided = {rule.name for rule in rules if rule.status != "accepted" or applies_to(rule, signs)}
    sample = [run for run in held.analysis.examinations(keys).values() if run.assessment.agent_id == agent]
    return Baseline(
        sample, Catalogue(held.rules.kinds()), decided, held.people.curation().slugs, held.summaries.verdicts()
    )


def extend_splits(held: Store, settings: Settings) -> None:
    """To the runs that have joined a mode since it was split."""
    curation = held.people.curation()
    for split in (move for move in curation.moves if move.where):
        if keys := held.people.untried(split.number, curation.destination(split.mode)):
            test = tester(split.where or "", held, settings)
            held.review.extend_split(split.number, {key: test(key) is True for key in keys})
