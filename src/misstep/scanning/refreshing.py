"""Conclude the runs that wait, against their agent's baseline, and learn it again when it is due."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from misstep.baseline import LARGEST_PANEL, Baseline, Refitted, applies_to
from misstep.core.finding import Support
from misstep.core.rule import Rule
from misstep.core.settings import Settings
from misstep.core.signs import AgentSigns
from misstep.core.taxonomy import Verdict
from misstep.modes import Batch, Catalogue, Store, StoredFeatures, tester
from misstep.scanning.conclusion import Concluder
from misstep.scanning.grouping import regroup
from misstep.scanning.processes import Workers
from misstep.scanning.stored_rules import apply_rules, rules_judged_by_outcomes
from misstep.store import Packer

_LEARNED_FROM = 4000
_LEARNED_FROM_ONE_TASK = 1000
_BATCHES_WORTH_WORKERS = 25
_AGENTS_WORTH_WORKERS = 25
_RUNS_WORTH_A_RESTART = 20_000
_ATTEMPTS = 3


class Learned(NamedTuple):
    concluder: Concluder
    refitted: dict[str, Refitted | None]
    """The agents that were learned afresh, or have gone. To be stored once all their runs are concluded again."""


class _Sample(NamedTuple):
    """All that it takes to learn an agent's baseline. It is sent to other processes."""

    agent: str
    keys: list[int]
    runs: list[StoredFeatures]
    kinds: Catalogue
    decided: list[Rule]
    verdicts: dict[str, Verdict]

    def baseline(self) -> Baseline:
        packer = Packer()
        return Baseline.learn([run.unpacked(packer) for run in self.runs], self.kinds, self.decided, self.verdicts)


def refresh(held: Store, settings: Settings, workers: Workers | None = None, *, refit: bool = False) -> None:
    if workers is None:
        with Workers() as own:
            return refresh(held, settings, own, refit=refit)
    # Another scan may add runs meanwhile, and conclusions drawn without them would overwrite its own.
    for attempt in range(_ATTEMPTS):
        afresh = refit and not attempt
        regroup(held, settings, afresh=afresh, workers=workers)
        _find_teachers(held, settings)
        if rejudged := rules_judged_by_outcomes(held):
            apply_rules(held, rejudged, settings)
        waiting = held.analysis.unconcluded(is_live=False)
        if not (afresh or waiting or held.baselines.due()):
            break
        if len(waiting) >= _RUNS_WORTH_A_RESTART:
            workers.restart()
        agents = held.groups.agents_of(waiting)
        concluder, refitted = learn(held, settings, agents, refit=afresh, workers=workers)
        # All of a refitted agent's runs are taken, and to name a million of them as well would cost 70 MB.
        batches = batches_of(held, () if agents <= refitted.keys() else waiting, refitted)
        for _, concluded in workers.map(concluder.conclude, batches, worth_starting=_BATCHES_WORTH_WORKERS):
            with held.writing():
                held.analysis.mark_concluded(held.analysis.conclude(concluded or ()), is_live=False)
        extend_splits(held, settings)
        with held.writing():
            held.baselines.put(refitted)
    return None


def batches_of(held: Store, keys: Sequence[int], agents: Collection[str] = ()) -> Iterator[Batch]:
    """These runs, and all those of these agents."""
    return held.analysis.batches(keys, agents, LARGEST_PANEL + 1)


def learn(
    held: Store, settings: Settings, wanted: Collection[str], *, refit: bool = False, workers: Workers | None = None
) -> Learned:
    """The stored baselines of the `wanted` agents, and new ones for the agents that are due."""
    now, described = held.baselines.now(), held.groups.agents()
    due = held.baselines.due(now) | (now.keys() if refit else set())
    baselines = held.baselines.get(now.keys() - due if due else wanted)
    refitted: dict[str, Refitted | None] = dict.fromkeys(due)
    # The largest first, so that the others are learned meanwhile.
    agents = sorted(due & now.keys(), key=lambda agent: (-now[agent].runs, agent))
    samples = (_sample(held, agent, described.get(agent, AgentSigns())) for agent in agents)
    workers = workers or Workers(1)
    for sample, baseline in workers.map(_Sample.baseline, samples, worth_starting=_AGENTS_WORTH_WORKERS):
        assert baseline
        baselines[sample.agent] = baseline
        refitted[sample.agent] = Refitted(baseline, now[sample.agent], sample.keys)
    if due:
        proposals = _proposals(baselines, described)
        if lapsing := _lapsing(held, {rule.name: rule.when for rule in proposals}):
            apply_rules(held, lapsing, settings)
            return learn(held, settings, wanted, workers=workers)
        held.rules.propose_mined(proposals)
    kinds = Catalogue(held.rules.kinds())
    return Learned(Concluder(baselines, kinds, held.people.curation(), settings), refitted)


def _find_teachers(held: Store, settings: Settings) -> None:
    """A mined rule from a store or an export of format 1 does not say which agent taught it."""
    for rule in held.rules.all():
        if rule.author == "mining" and rule.runs and not rule.agents:
            described = held.groups.agents()
            if agents := tuple(described[name] for name in held.summaries.agents_failing(rule.name)):
                apply_rules(held, [replace(rule, agents=agents)], settings)


def _proposals(baselines: Mapping[str, Baseline], described: Mapping[str, AgentSigns]) -> list[Rule]:
    """Two agents can each teach the same rule. It is listed once."""
    taught = defaultdict(list)
    for agent, own in sorted(baselines.items()):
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


def _lapsing(held: Store, proposed: Mapping[str, str]) -> list[Rule]:
    """A mode that a person has decided on must go on finding its runs, whatever the next search would prefer.

    Nor may another rule take its name, and with it the decision. `proposed` has each new rule's expression by name.
    """
    curation, lapsing = held.people.curation(), []
    mined = (rule for rule in held.rules.all() if (rule.author, rule.status) == ("mining", "proposed"))
    for rule in (rule for rule in mined if rule.name in curation.slugs and proposed.get(rule.name) != rule.when):
        if curation.status(curation.destination(rule.name)) != "rejected":
            lapsing.append(replace(rule, status="accepted"))
        elif rule.name in proposed:
            lapsing.append(replace(rule, status="dropped"))
    return lapsing


def _sample(held: Store, agent: str, signs: AgentSigns) -> _Sample:
    keys = held.analysis.sample(agent, _LEARNED_FROM, _LEARNED_FROM_ONE_TASK)
    rules = [rule for rule in held.rules.all() if rule.status != "proposed"]
    decided = [rule for rule in rules if rule.status != "accepted" or applies_to(rule, signs)]
    runs = list(held.analysis.stored_features(keys).values())
    return _Sample(agent, keys, runs, Catalogue(held.rules.kinds()), decided, held.summaries.verdicts())


def extend_splits(held: Store, settings: Settings) -> None:
    """To the runs that have joined a mode since it was split."""
    curation = held.people.curation()
    for split in (move for move in curation.moves if move.where):
        if keys := held.people.untried(split.number, curation.destination(split.mode)):
            test = tester(split.where or "", held, settings)
            held.review.extend_split(split.number, {key: test(key) is True for key in keys})
