"""List the modes of a scope, and put each into words."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from misstep.core.errors import StoreError
from misstep.core.finding import Assessment, Evidence, Kind, Support, Waste
from misstep.core.scope import Scope
from misstep.core.taxonomy import Impact
from misstep.facts.coding.sessions import in_their_files
from misstep.modes.catalogue import Catalogue
from misstep.modes.counterexample import of_another_task, of_the_same_task
from misstep.modes.curation import Curation
from misstep.modes.heading import heading_of, heading_without_runs, wording_of
from misstep.modes.membership import places_of
from misstep.modes.mode import Counterexample, Heading, Mode, Reproducibility, rank_of
from misstep.modes.proof import Proof
from misstep.modes.summary import Member, Tally
from misstep.modes.tables.runs import Store
from misstep.modes.waste import total

_PIECES_OF_EVIDENCE = 3
_CLEAN_RUNS_READ = 1000


class Headings(NamedTuple):
    modes: list[Heading]
    one_offs: list[Heading]
    test_faults: list[Heading]
    rejected: list[Heading]
    friction: list[Heading]


class ModeReader:
    """Of every cause in a scope, or of `only` one. The numbers come from SQL, and the words from a few runs."""

    def __init__(self, held: Store, scope: Scope, only: str | None = None) -> None:
        self._held, self._scope, self._only = held, scope, only
        self.kinds, self._curation = Catalogue(held.rules.kinds()), held.people.curation()
        recurring = held.recurring_causes(only)
        self._agents: dict[str, set[str]] = {}
        self.tallies: dict[str, Counter[Tally]] = {}
        self._wasted, wastes = dict[str, Waste](), held.counts.wastes(scope, only)
        self._costed, costed = dict[str, int](), held.counts.costed(scope, only)
        for slug, by_agent in held.counts.tallies(scope, only).items():
            # One agent's one-off does not join another agent's mode.
            self._agents[slug] = {agent for agent in by_agent if recurring.holds(slug, agent)}
            self.tallies[slug] = sum((by_agent[agent] for agent in self._agents[slug] or by_agent), Counter())
            self._wasted[slug] = total(wastes.get((slug, agent), Waste()) for agent in self._agents[slug] or by_agent)
            self._costed[slug] = sum(costed.get((slug, agent), 0) for agent in self._agents[slug] or by_agent)
        self.members = cache(self._members)
        self._clean = cache(lambda agent: self._read(held.counts.clean(scope, agent, _CLEAN_RUNS_READ)))

    def headings(self, *, with_dormant: bool = True, wanted: str | None = None) -> Headings:
        """A dormant mode is one that a person decided on and that no run shows. Rare friction must be `wanted`."""
        found, curation = Headings([], [], [], [], []), self._curation
        shown = list(map(self.heading, self.tallies))
        dormant = curation.decided_beyond(self._held.causes()) if with_dormant else ()
        shown += (heading_without_runs(curation.last_seen[slug], curation) for slug in dormant)
        for each in sorted(shown, key=rank_of):
            if each.status == "rejected":
                found.rejected.append(each)
            elif each.test_fault:
                found.test_faults.append(each)
            elif each.friction:
                found.friction.extend([each] if self._agents.get(each.slug, True) or each.slug == wanted else [])
            else:
                (found.modes if self._agents.get(each.slug, True) else found.one_offs).append(each)
        found.friction.sort(key=_costliest_first)
        return found

    def mode(self, slug: str) -> Mode:
        if slug not in self.tallies:
            if slug not in self._curation.last_seen:
                raise StoreError(f"no run in this scope ({self._scope}) is in the mode {slug}.")
            return _dormant(slug, self._runs_in_scope, self._curation)
        heading, members = self.heading(slug), self.members(slug)
        lead, tools, terms, advice_terms, fix = wording_of(self.tallies[slug], self.kinds)
        kind, named = self.kinds[lead.kind], [member for member in members if member.kind == lead.kind]
        chosen = _best_evidence(named, heading.impact, advice_terms["tool"])
        most_suspect, *shown = self._read(member.key for member in (named[0], *chosen))
        first = places_of(most_suspect)[slug]
        graded = {outcome: sum(member.outcome == outcome for member in members) for outcome in ("pass", "fail")}
        mode = Mode(
            **{name: value for name, value in asdict(heading).items() if name != "test_fault"},
            of=self._runs_in_scope,
            module=first.module,
            silent=heading.impact != "loud",
            definition=kind.definition.format(**terms),
            kind=lead.kind,
            interaction=first.interaction,
            category=first.category,
            fix_vector=first.fix_vector,
            fix=in_their_files(fix or kind.fix.format(**advice_terms), {member.agent for member in members}),
            test=kind.test.format(**advice_terms),
            reproducibility=self._reproducibility(members),
            graded=graded,
            tools=tools,
            evidence=[_evidence(run, slug) for run in shown],
            counterexample=None
            if heading.friction
            else self._clean_sibling([*chosen, *members])
            or of_another_task(shown[0], lead.kind, tools, self._clean(shown[0].agent_id)),
            traces=[member.id for member in members],
            rule=kind.rule,
            support=self._support(kind) if any(graded.values()) else None,
            agreement=kind.agreement,
            question=kind.question,
            reviewed=sum(member.verdict == "genuine" for member in members),
            history=self._curation.history(slug),
        )
        return _with_proof(mode, proof) if (proof := self._curation.proofs.get(slug)) else mode

    def heading(self, slug: str) -> Heading:
        heading, fix = heading_of(slug, self.tallies[slug], self.kinds, self._curation), self._curation.fixes.get(slug)
        is_back = fix and self._held.summaries.count_made_since(Scope(mode=slug), fix.at)
        heading = replace(heading, wasted=self._wasted[slug], runs_costed=self._costed[slug])
        return replace(heading, status="regressed") if is_back else heading

    def _members(self, slug: str) -> list[Member]:
        agents = self._agents.get(slug)
        return [each for each in self._held.counts.members(self._scope, slug) if not agents or each.agent_id in agents]

    def _read(self, keys: Iterable[int]) -> list[Assessment]:
        return list(map(self._held.analysis.assessment, keys))

    @cached_property
    def _runs_in_scope(self) -> int:
        return self._held.summaries.count(self._scope)

    @cached_property
    def _clean_siblings(self) -> dict[str, int]:
        return self._held.counts.clean_siblings(self._scope, self._only)

    @cached_property
    def _repeats(self) -> dict[Callable[[Member], Any], Counter[Any]]:
        by_model, by_task = self._held.counts.repeats(self._scope, self._only), Counter[str]()
        for (task, *_), runs in by_model.items():
            by_task[task] += runs
        return {attrgetter("siblings", "agent", "model"): by_model, attrgetter("siblings"): by_task}

    def _clean_sibling(self, members: Iterable[Member]) -> Counterexample | None:
        keys = (self._clean_siblings.get(member.siblings or "") for member in members)
        return next((of_the_same_task(self._held.analysis.assessment(key)) for key in keys if key), None)

    def _reproducibility(self, members: Sequence[Member]) -> Reproducibility:
        """Judged on tasks that one agent and model ran more than once, else on tasks that anything did."""
        for group_of, runs in self._repeats.items():
            hits = Counter(group_of(each) for each in members if each.siblings and runs[group_of(each)] > 1)
            if hits.total() > 1:
                return "deterministic" if all(runs[group] == count for group, count in hits.items()) else "flaky"
        return "once"

    def _support(self, kind: Kind) -> Support | None:
        """A mined rule was measured on the runs that taught it, which may not be those that are being shown."""
        if not (taught := kind.support):
            return None
        found = self._held.summaries.support(kind.name, self._scope)
        return replace(found, p=taught.p if (found.hits, found.graded) == (taught.hits, taught.graded) else None)


def _costliest_first(mode: Heading) -> tuple[float, ...]:
    return (
        mode.status != "regressed",
        *(-(figure or 0) for figure in (mode.wasted.usd, mode.wasted.tokens, mode.wasted.seconds)),
        -mode.runs,
    )


def headings_in(held: Store, scope: Scope) -> Headings:
    return ModeReader(held, scope).headings()


def mode_in(held: Store, slug: str, scope: Scope) -> Mode:
    with held.reading():
        return ModeReader(held, replace(scope, mode=None), slug).mode(slug)


def _with_proof(mode: Mode, proof: Proof) -> Mode:
    mode = replace(mode, proof=proof, reproducibility=proof.reproducibility or mode.reproducibility)
    if not (shown := proof.pattern) or proof.cause == proof.suspected:
        return mode
    facets = {name: getattr(shown, name) for name in ("module", "interaction", "category", "fix_vector")}
    return replace(mode, fix=proof.explanation, **facets)


def without_runs(mode: Mode) -> Mode:
    """Its words alone, which can outlast its traces."""
    nothing = {"pass": 0, "fail": 0}
    bare = replace(mode, runs=0, impacts={}, graded=nothing, evidence=[], counterexample=None, traces=[], reviewed=0)
    return replace(bare, also_seen_as=[], nearest=None, history=[], proof=None, wasted=Waste(), runs_costed=0)


def _dormant(slug: str, of: int, curation: Curation) -> Mode:
    seen = curation.last_seen[slug]
    now = heading_without_runs(seen, curation)
    return replace(
        seen,
        title=now.title,
        status=now.status,
        side=now.side,
        severity=now.severity,
        of=of,
        history=curation.history(slug),
    )


def _evidence(run: Assessment, slug: str) -> Evidence:
    root = run.root_finding(places_of(run)[slug])
    return Evidence(
        run.id, root.step, root.quote, root.explanation, root.related_steps, root.contrast, run.outcome, root.escaped
    )


def _best_evidence(members: Sequence[Member], impact: Impact, tool: str) -> list[Member]:
    """Typical runs that are quick to read, from different tasks where there are enough."""

    def merit(run: Member) -> tuple[bool, bool, bool, int, str]:
        return run.impact != impact, run.outcome == "pass", run.tool != tool, run.steps, run.conversation

    ranked = sorted(members, key=merit)
    one_per_task = sorted({run.siblings or run.conversation: run for run in reversed(ranked)}.values(), key=merit)
    return list(dict.fromkeys([*one_per_task[:_PIECES_OF_EVIDENCE], *ranked]))[:_PIECES_OF_EVIDENCE]
