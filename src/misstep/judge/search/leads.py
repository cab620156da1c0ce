"""A mode that a reader found: its name, its rule, and whether the reading bears the rule out."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from misstep.core.finding import Agreement, Kind
from misstep.core.rule import Rule
from misstep.core.taxonomy import crosswalk
from misstep.facts.ending.closing import last_word
from misstep.judge.answers import PATTERNS, Fix, Harm, Pattern, about
from misstep.judge.corpus import Corpus
from misstep.judge.proposals import kind_of, proposed
from misstep.judge.search.records import Lead, Search, Sign
from misstep.modes import Judgement
from misstep.scanning import Trial

Hits = Mapping[str, Collection[str]]
"""From a lead's slug to the runs that its rule hits."""

_LONGEST_SLUG = 60
_LONGEST_TITLE = 120
LONGEST_TEXT = 700
_SOURCES_NEEDED = 2


class Definition(Struct, kw_only=True):
    title: Annotated[str, about("what the agent does, in under 12 words, such as 'Refunds an undelivered order'")]
    definition: Annotated[str, about("one or two sentences by which to tell whether a run shows it")]
    fix: Fix = ""
    impact: Harm = "silent"
    pattern: Pattern = "odd_habit"


def slug_of(name: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", name.lower())[:_LONGEST_SLUG].strip("-_")


def title_of(given: Definition) -> str:
    return " ".join(given.title.split())[:_LONGEST_TITLE]


def add_lead(search: Search, corpus: Corpus, name: str, given: Definition, by: str) -> Lead:
    taken = {*search.leads, *corpus.kinds(), *(mode.slug for mode in corpus.modes())}
    stem = slug_of(name) or slug_of(given.title) or "mode"
    slug = next(each for n in range(1, len(taken) + 2) if (each := stem if n == 1 else f"{stem}-{n}") not in taken)
    search.leads[slug] = Lead(
        slug=slug,
        title=title_of(given) or slug,
        definition=given.definition.strip()[:LONGEST_TEXT] or given.title[:LONGEST_TEXT],
        fix=given.fix.strip()[:LONGEST_TEXT],
        pattern=given.pattern if given.pattern in PATTERNS else "odd_habit",
        impact=given.impact,
        by=by,
    )
    return search.leads[slug]


def runs_hit(trial: Trial) -> set[str]:
    return {hit.trace for hit in trial.hits}


def open_leads(search: Search, corpus: Corpus) -> list[Lead]:
    """Those whose rule no person has accepted or dropped."""
    decided = corpus.decided()
    return [lead for lead in search.leads.values() if lead.slug not in decided]


def redraft(lead: Lead, when: str, search: Search, corpus: Corpus) -> None:
    """A narrower rule keeps the standing of the one before. A wider one has to earn it again."""
    new, *old = map(runs_hit, corpus.trials([when, *filter(None, [lead.when])], lead.signs))
    is_wider = bool(new.difference(*old, lead.signs))
    if not (is_wider and not search.runs_left and rule_of(lead).status == "proposed"):
        lead.when, lead.is_untried = when, lead.is_untried or is_wider
    lead.seen_by_draft = list(lead.signs)


def update_agreement(lead: Lead, hits: Collection[str]) -> None:
    lead.agreement = agreement_of(lead, hits)
    fresh = (sign for trace, sign in lead.signs.items() if trace in hits and trace not in lead.seen_by_draft)
    if any(sign.presence in ("yes", "harmless") for sign in fresh) or all(trace in lead.signs for trace in hits):
        lead.is_untried = False


def hits_of(search: Search, corpus: Corpus) -> Hits:
    ruled = {slug: lead.when for slug, lead in search.leads.items() if lead.when}
    trials = corpus.trials(list(ruled.values()), {trace for lead in search.leads.values() for trace in lead.signs})
    return dict(zip(ruled, map(runs_hit, trials), strict=True))


def agreement_of(lead: Lead, hits: Collection[str]) -> Agreement:
    sure = {trace: sign for trace, sign in lead.signs.items() if sign.presence != "unsure"}
    checked = [sign.presence for trace, sign in sure.items() if trace in hits and not sign.is_noted]
    others = [sign.presence for trace, sign in sure.items() if trace not in hits]
    return Agreement(
        hits=len(hits),
        read=len(checked),
        agreed=checked.count("yes"),
        harmless=checked.count("harmless"),
        others_read=len(others),
        missed=others.count("yes"),
        noted=len(sure) - len(checked) - len(others),
    )


def disputes(lead: Lead, hits: Collection[str]) -> list[str]:
    """The runs on which the rule and the reader differ."""
    sure = ((trace, sign) for trace, sign in lead.signs.items() if sign.presence != "unsure")
    return [trace for trace, sign in sure if (sign.presence == "yes") != (trace in hits)]


def rule_of(lead: Lead) -> Rule:
    """It runs once two sources bear it out, of which the policy may be one, so no run can put a rule in force alone."""
    seen = lead.agreement or Agreement(0, 0, 0, 0, 0, 0)

    def is_borne_out(by: int) -> bool:
        has_sources = by + seen.noted + lead.from_policy >= _SOURCES_NEEDED
        return has_sources and 3 * (by + bool(seen.noted)) >= 2 * (seen.read + bool(seen.noted))

    is_harmless = not is_borne_out(seen.agreed) and is_borne_out(seen.agreed + seen.harmless)
    return Rule(
        name=lead.slug,
        when=lead.when or "",
        title=lead.title,
        definition=lead.definition,
        fix=lead.fix,
        side=crosswalk()[lead.pattern].side,
        impact=lead.impact,
        pattern=lead.pattern,
        standing="note" if is_harmless else "failure",
        status="proposed" if is_borne_out(seen.agreed + seen.harmless) and not lead.is_untried else "draft",
        author=lead.by,
        agreement=seen,
        question=question_of(lead),
    )


def question_of(lead: Lead) -> str:
    return lead.question or f"Does this happen in the run? {lead.definition}"


def kind_for(lead: Lead) -> Kind:
    kind = kind_of(lead.slug, lead.pattern, lead.impact, lead.fix, lead.title, lead.definition)
    test = f"Run the same tasks again, and have `misstep judge --classify {lead.slug}` read them."
    return replace(kind, question=question_of(lead), test=test)


def place(corpus: Corpus, slug: str, kind: Kind, signs: Mapping[str, Sign], by: str) -> None:
    corpus.place(slug, list(_placements(corpus, slug, kind, signs, by)))


def _placements(corpus: Corpus, slug: str, kind: Kind, signs: Mapping[str, Sign], by: str) -> Iterator[Judgement]:
    for trace, sign in signs.items():
        judgement = Judgement(id=trace, status="judged", verdict="pass", by=by, explanation=sign.explanation)
        if sign.presence == "yes":
            facts, _ = corpus.run(trace)
            step = last_word(facts) if sign.step is None else sign.step
            finding, diagnosis = proposed(facts, kind, step, sign.quote or facts.quote_of(step), sign.explanation, by)
            yield replace(
                judgement, verdict=diagnosis.verdict, finding=finding, diagnosis=replace(diagnosis, cause=slug)
            )
        elif sign.presence != "unsure":
            yield judgement
