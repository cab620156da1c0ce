"""Put a group of runs with one cause into words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import asdict, replace

from misstep.core.finding import Assessment, Diagnosis, Evidence, Finding, Kind
from misstep.core.taxonomy import Impact
from misstep.modes.curation import Curation
from misstep.modes.heading import heading_of, heading_without_runs, wording_of
from misstep.modes.mode import Mode
from misstep.modes.population import Population
from misstep.modes.proof import Proof
from misstep.modes.summary import Tally

_PIECES_OF_EVIDENCE = 3


class Member(NamedTuple):
    trace: Assessment
    diagnosis: Diagnosis
    root: Finding


def describe(
    members: Sequence[Member],
    tallies: Counter[Tally],
    population: Population,
    kinds: Mapping[str, Kind],
    curation: Curation,
) -> Mode:
    """`tallies` counts all its runs, of which `members` may be only some."""
    heading = heading_of(members[0].diagnosis.cause, tallies, kinds, curation)
    lead, tools, terms, advice_terms = wording_of(tallies, kinds)
    kind = kinds[lead.kind]
    named = [member for member in members if member.diagnosis.kind == lead.kind] or members
    first = named[0].diagnosis
    shown = _best_evidence(named, heading.impact, advice_terms["tool"])
    mode = Mode(
        **{name: value for name, value in asdict(heading).items() if name != "test_fault"},
        of=population.size,
        module=first.module,
        silent=heading.impact != "loud",
        definition=kind.definition.format(**terms),
        kind=lead.kind,
        interaction=first.interaction,
        category=first.category,
        fix_vector=first.fix_vector,
        fix=kind.fix.format(**advice_terms),
        test=kind.test.format(**advice_terms),
        reproducibility=population.reproducibility([member.trace for member in members]),
        graded={outcome: sum(member.trace.outcome == outcome for member in members) for outcome in ("pass", "fail")},
        tools=tools,
        evidence=list(map(_evidence, shown)),
        counterexample=population.counterexample([member.trace for member in (*shown, *members)], lead.kind, tools),
        traces=[member.trace.id for member in members],
        rule=kind.rule,
        support=kind.support,
        agreement=kind.agreement,
        question=kind.question,
        reviewed=sum(bool(trace.review and trace.review.verdict == "genuine") for trace, _, _ in members),
        history=curation.history(heading.slug),
    )
    return _with_proof(mode, proof) if (proof := curation.proofs.get(mode.slug)) else mode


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
    return replace(bare, also_seen_as=[], nearest=None, history=[], proof=None)


def dormant(slug: str, of: int, curation: Curation) -> Mode:
    """A mode that a person decided on and that no run shows."""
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


def _evidence(member: Member) -> Evidence:
    trace, _, root = member
    return Evidence(
        trace.id,
        root.step,
        root.quote,
        root.explanation,
        root.related_steps,
        root.contrast,
        trace.outcome,
        root.escaped,
    )


def _best_evidence(members: Sequence[Member], impact: Impact, tool: str) -> list[Member]:
    """Typical runs that are quick to read, from different tasks where there are enough."""

    def merit(member: Member) -> tuple[bool, bool, bool, int, str]:
        trace = member.trace
        return (
            member.diagnosis.impact != impact,
            trace.outcome == "pass",
            member.root.tool != tool,
            trace.steps,
            trace.digest,
        )

    ranked = sorted(members, key=merit)
    one_per_task = list({member.trace.siblings or member.trace.digest: member for member in reversed(ranked)}.values())
    chosen = sorted(one_per_task, key=merit)[:_PIECES_OF_EVIDENCE]
    return (chosen + [member for member in ranked[: 2 * _PIECES_OF_EVIDENCE] if member not in chosen])[
        :_PIECES_OF_EVIDENCE
    ]
