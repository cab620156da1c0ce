"""Choose the hits and misses of drafted rules to have read. Where it can, one run serves several rules."""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from misstep.core.finding import Assessment
from misstep.judge.corpus import Corpus
from misstep.judge.search.drawing import is_safe_to_learn_from
from misstep.judge.search.leads import Hits, agreement_of, open_leads, rule_of
from misstep.judge.search.records import Lead, Search
from misstep.rules import tools_named

_HITS_TO_READ = ((40, 4), (12, 3), (0, 2))
"""How many to read of a rule with more than so many."""
_MOST_ASKED_OF_A_RULE = 8
_MOST_QUESTIONS = 6
_WORTH_OF_A_FIRST_CHECK = 4
_RUNS_KEPT_FOR_A_DRAFT = 3
_FEWEST_IN_A_BLIND_SPOT = 3
_SHARE_OF_A_BLIND_SPOT = 0.2
_MOST_CANDIDATES = 200


class _Need(NamedTuple):
    slug: str
    candidates: list[str]
    worth: float
    alone: bool
    """It is worth a run of its own."""
    is_urgent: bool = False
    """The rule does not run without it."""


def choose_checks(
    search: Search, corpus: Corpus, hits: Hits, allowance: int, chance: random.Random
) -> dict[str, list[str]]:
    """One hit and one miss of a rule at a time, so that a bad rule is revised before more is spent on it.

    `allowance` is how many may be runs that nobody has read.
    """
    ruled = [lead for lead in open_leads(search, corpus) if lead.slug in hits]
    needs = [need for lead in ruled for need in _needs(lead, hits[lead.slug], search, corpus, chance)]
    needs.sort(key=lambda need: -need.worth)
    serves = Counter(trace for need in needs if need.alone for trace in need.candidates)
    # A rule may need a second check, so the last runs are kept for the rules that do not run yet.
    is_scarce = search.runs_left <= _RUNS_KEPT_FOR_A_DRAFT * sum(need.is_urgent for need in needs)
    chosen: dict[str, list[str]] = {}
    for need in needs:
        usable = [t for t in need.candidates if len(chosen.get(t, ())) < _MOST_QUESTIONS and t not in search.set_aside]
        usable = [trace for trace in usable if need.slug not in chosen.get(trace, ())]
        options = [trace for trace in usable if trace in chosen]
        if need.alone:
            options += (trace for trace in usable if trace in search.drawn)
        if need.alone and allowance > 0 and (need.is_urgent or not is_scarce):
            options += sorted(usable, key=lambda trace: -serves[trace])
        if pick := next((trace for trace in options if is_safe_to_learn_from(trace, search, corpus)), None):
            allowance -= pick not in chosen and pick not in search.drawn
            chosen.setdefault(pick, []).append(need.slug)
    return chosen


def _needs(lead: Lead, hits: Collection[str], search: Search, corpus: Corpus, chance: random.Random) -> Iterator[_Need]:
    if not hits or len(lead.signs) >= _MOST_ASKED_OF_A_RULE + len(lead.seen_by_draft):
        return
    is_running, seen = rule_of(lead).status == "proposed", agreement_of(lead, hits)
    unread, is_a_blind_spot = _unread_hits(lead, hits, corpus.runs(), chance)
    is_refuted = seen.read - seen.agreed - seen.harmless >= 2 and not is_running
    wanted = next(count for least, count in _HITS_TO_READ if len(hits) > least)
    if unread and not is_refuted and (seen.read + bool(seen.noted) < wanted or is_a_blind_spot or not is_running):
        worth = len(unread) / (1 + seen.read) * (1 if is_running else _WORTH_OF_A_FIRST_CHECK)
        need = _Need(lead.slug, unread[:_MOST_CANDIDATES], worth, alone=True, is_urgent=not is_running)
        # With neither a note nor the policy behind it, one check would be wasted without a second.
        yield from [need] * (1 if seen.read or seen.noted or lead.from_policy else 2)
    if not any(trace not in hits and trace not in lead.seen_by_draft for trace in lead.signs):
        yield _Need(lead.slug, _near_misses(lead, hits, search, corpus.runs()), 0, alone=is_running)


def _unread_hits(
    lead: Lead, hits: Collection[str], runs: Mapping[str, Assessment], chance: random.Random
) -> tuple[list[str], bool]:
    """Runs of one task stand or fall together, so a task that holds many of the hits is read before any other."""
    unread = sorted(trace for trace in hits if trace in runs and trace not in lead.signs)
    chance.shuffle(unread)
    read_tasks = {runs[trace].siblings for trace in lead.signs if trace in runs and trace in hits}
    tasks = Counter(task for trace in unread if (task := runs[trace].siblings) and task not in read_tasks)
    for task, count in tasks.most_common(1):
        if count >= max(_FEWEST_IN_A_BLIND_SPOT, _SHARE_OF_A_BLIND_SPOT * len(hits)):
            return [trace for trace in unread if runs[trace].siblings == task], True
    return [trace for trace in unread if runs[trace].siblings not in read_tasks - {None}] or unread, False


def _near_misses(lead: Lead, hits: Collection[str], search: Search, runs: Mapping[str, Assessment]) -> list[str]:
    """Unread runs in which it could have happened: they use the tools that the rule turns on. The riskiest first."""
    paths = [set(runs[trace].tools_called) for trace in sorted(hits)[:_MOST_CANDIDATES] if trace in runs]
    shared = set.intersection(*paths) if paths else set()
    needed = shared & set(tools_named(lead.when or "")) or shared
    others = (run for run in runs.values() if run.id not in hits and run.id not in lead.signs)
    near = [run for run in others if run.steps and run.id not in search.drawn and needed <= set(run.tools_called)]
    return [run.id for run in sorted(near, key=lambda run: (-run.risk, run.id))[:_MOST_CANDIDATES]]
