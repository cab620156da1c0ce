"""Put a group of runs with one cause into words."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from misstep.core.finding import Assessment, Diagnosis, Finding, Kind
from misstep.core.mode import Evidence, Mode
from misstep.core.taxonomy import IMPACT_WEIGHTS, Impact, severity
from misstep.discover.comparison import Population

_PIECES_OF_EVIDENCE = 3
_DETAILS_NAMED = 3


class Member(NamedTuple):
    trace: Assessment
    diagnosis: Diagnosis
    root: Finding


def describe(slug: str, members: Sequence[Member], population: Population, kinds: Mapping[str, Kind]) -> Mode:
    # A mined rule that restates a check is merged into its mode, and the check's words are the better.
    named = [member for member in members if not kinds[member.diagnosis.kind].support] or members
    first = named[0].diagnosis
    kind = kinds[first.kind]
    tools = _by_frequency(member.root.tool for member in named)
    details = _by_frequency(member.root.detail for member in named)
    terms = {"tool": _name_tools(tools), "detail": ", ".join(details[:_DETAILS_NAMED]) or "value"}
    # Advice is for the commonest case, so that it reads as something to paste.
    typical = [member for member in members if member.root.tool in tools[:1]] or members
    typical_detail = next(iter(_by_frequency(member.root.detail for member in typical)), "the value")
    advice_terms = {"tool": tools[0] if tools else "the tool", "detail": typical_detail}
    impacts = Counter(member.diagnosis.impact for member in members)
    impact = _typical_impact(impacts)
    shown = _best_evidence(named, impact, advice_terms["tool"])
    return Mode(
        slug=slug,
        title=kind.title.format(**terms),
        runs=len(members),
        of=population.size,
        side=first.side,
        module=first.module,
        impact=impact,
        severity=severity(
            impact, irreversible=any(m.diagnosis.irreversible for m in members if m.diagnosis.impact == impact)
        ),
        silent=impact != "loud",
        definition=kind.definition.format(**terms),
        kind=first.kind,
        interaction=first.interaction,
        category=first.category,
        fix_vector=first.fix_vector,
        fix=kind.fix.format(**advice_terms),
        test=kind.test.format(**advice_terms),
        reproducibility=population.reproducibility([member.trace for member in members]),
        impacts={name: impacts[name] for name in IMPACT_WEIGHTS if impacts[name]},
        graded={outcome: sum(member.trace.outcome == outcome for member in members) for outcome in ("pass", "fail")},
        tools=tools,
        evidence=[
            Evidence(
                m.trace.id,
                m.root.step,
                m.root.quote,
                m.root.explanation,
                m.root.related_steps,
                m.root.contrast,
                m.trace.outcome,
            )
            for m in shown
        ],
        counterexample=population.counterexample([member.trace for member in (*shown, *members)], first.kind, tools),
        traces=[member.trace.id for member in members],
        rule=kind.rule,
        support=kind.support,
        agreement=kind.agreement,
        question=kind.question,
    )


def _by_frequency(values: Iterable[str | None]) -> list[str]:
    counts = Counter(value for value in values if value)
    return sorted(counts, key=lambda value: (-counts[value], value))


def _name_tools(tools: Sequence[str]) -> str:
    if len(tools) > 2:
        return f"{tools[0]} and {len(tools) - 1} other tools"
    return " and ".join(tools) or "a tool"


def _typical_impact(impacts: Counter[Impact]) -> Impact:
    """The commonest, except that one catastrophe must not hide among milder runs."""
    return max(impacts, key=lambda impact: (impact == "catastrophic", impacts[impact], IMPACT_WEIGHTS[impact]))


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
