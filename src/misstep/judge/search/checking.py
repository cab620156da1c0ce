"""Choose the hits and misses of drafted rules to have read. Where it can, one run serves several rules."""

import random
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from misstep.core.search import Lead, Search
from misstep.judge.search.corpus import Corpus
from misstep.judge.search.drawing import is_fit_to_share
from misstep.judge.search.leads import Hits, agreement_of, rule_of
from misstep.rules import tools_named

_HITS_TO_READ = ((40, 4), (12, 3), (0, 2))
"""How many to read of a rule with more than so many."""
_MOST_ASKED_OF_A_RULE = 8
_MOST_QUESTIONS = 6
_MOST_CANDIDATES = 200


class _Need(NamedTuple):
    slug: str
    candidates: list[str]
    worth: float
    alone: bool
    """It is worth a run of its own."""


def choose_checks(
    search: Search, corpus: Corpus, hits: Hits, allowance: int, chance: random.Random
) -> dict[str, list[str]]:
    """One hit and one miss of a rule at a time, so that a bad rule is revised before more is spent on it.

    `allowance` is how many may be runs that nobody has read.
    """
    open_leads = [lead for slug, lead in search.leads.items() if slug in hits and slug not in corpus.decided()]
    needs = [need for lead in open_leads for need in _needs(lead, hits[lead.slug], search, corpus, chance)]
    needs.sort(key=lambda need: -need.worth)
    serves = Counter(trace for need in needs if need.alone for trace in need.candidates)
    chosen: dict[str, list[str]] = {}
    for need in needs:
        usable = [t for t in need.candidates if len(chosen.get(t, ())) < _MOST_QUESTIONS and t not in search.set_aside]
        options = [trace for trace in usable if trace in chosen]
        if need.alone:
            options += (trace for trace in usable if trace in search.drawn)
            options += sorted(usable, key=lambda trace: -serves[trace]) if allowance > 0 else []
        if pick := next((trace for trace in options if is_fit_to_share(trace, search, corpus)), None):
            allowance -= pick not in chosen and pick not in search.drawn
            chosen.setdefault(pick, []).append(need.slug)
    return chosen


def _needs(lead: Lead, hits: Collection[str], search: Search, corpus: Corpus, chance: random.Random) -> Iterator[_Need]:
    runs, seen = corpus.runs(), agreement_of(lead, hits)
    if not hits or len(lead.signs) >= _MOST_ASKED_OF_A_RULE + len(lead.seen_by_draft):
        return
    unread = sorted(trace for trace in hits if trace in runs and trace not in lead.signs)
    chance.shuffle(unread)
    # Another run of a task that was read says little about whether the rule holds elsewhere.
    tasks = {runs[trace].siblings for trace in lead.signs if trace in runs} - {None}
    unread = [trace for trace in unread if runs[trace].siblings not in tasks] or unread
    is_running = rule_of(lead).status == "proposed"
    is_refuted = seen.read - seen.agreed - seen.harmless >= 2 and not is_running
    has_fresh_check = any(trace in hits and trace not in lead.seen_by_draft for trace in lead.signs)
    wanted = next(count for least, count in _HITS_TO_READ if len(hits) > least)
    if unread and not is_refuted and (seen.read < wanted or not has_fresh_check or not is_running):
        worth = len(unread) / (1 + seen.read) * (1 if is_running else 4)
        yield _Need(lead.slug, unread[:_MOST_CANDIDATES], worth, alone=True)
    if not any(trace not in hits and trace not in lead.seen_by_draft for trace in lead.signs):
        tools = set(tools_named(lead.when or ""))
        others = (run for run in runs.values() if run.id not in hits and run.id not in (*lead.signs, *search.drawn))
        near = [run for run in others if run.steps and (not tools or tools & set(run.tools_called))]
        near.sort(key=lambda run: (-len(tools & set(run.tools_called)), -run.risk, run.id))
        yield _Need(lead.slug, [run.id for run in near[:_MOST_CANDIDATES]], 0, alone=is_running)
