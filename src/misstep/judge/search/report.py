"""The report of a search."""

from collections import Counter
from typing import Literal

from misstep.judge.search.leads import rule_of
from misstep.judge.search.records import Lead, LeadReport, SearchReport
from misstep.judge.work import Job


def search_report(job: Job) -> SearchReport:
    search = job.search
    assert search
    leads = [_lead(lead) for lead in search.leads.values()]
    return SearchReport(
        plan=search.plan,
        reader=job.readers[0],
        scope=str(job.scope),
        population=search.population,
        examined=len(search.failed_in),
        drawn=dict(Counter(search.drawn[trace] for trace in search.failed_in)),
        not_assessed=len(search.drawn) - len(search.failed_in),
        set_aside=search.set_aside,
        showed_failure=sum(search.failed_in.values()),
        new_modes=search.new_modes,
        notes=len(search.notes),
        notes_by_people=sum(note.is_a_persons for note in search.notes),
        similarity=search.similarity,
        leads=sorted(leads, key=lambda each: (each.caught_by != "rule", -_reach(each), each.slug)),
        stopped=search.stopped,
    )


def _lead(lead: Lead) -> LeadReport:
    return LeadReport(
        slug=lead.slug,
        title=lead.title,
        caught_by=_caught_by(lead),
        from_policy=lead.from_policy,
        seen_in=sum(sign.presence == "yes" for sign in lead.signs.values()),
        agreement=lead.agreement,
    )


def _caught_by(lead: Lead) -> Literal["rule", "note", "draft", "question"]:
    if not lead.when:
        return "question"
    rule = rule_of(lead)
    return "draft" if rule.status == "draft" else "note" if rule.standing == "note" else "rule"


def _reach(lead: LeadReport) -> int:
    return max(lead.seen_in, lead.agreement.hits if lead.agreement else 0)
