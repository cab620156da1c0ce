"""How well reviewers, judges, checks and rules agree."""

from misstep.core.scope import Scope
from misstep.core.settings import SettingsSource, settings_from
from misstep.judge import PanelReport, concord_of, panel_report
from misstep.modes import Store, beside_outcome, existing_store
from misstep.review.agreement import disagreements, precisions, verdicts_by_pair
from misstep.store import StorePath


def compare_judges(
    *, question: str | None = None, store: StorePath = None, scope: Scope | None = None, settings: SettingsSource = None
) -> PanelReport:
    """Reviewers beside each other, judges beside people and each other, and each check's and rule's precision.

    With a `question` it compares only the judges' answers to that.
    """
    with existing_store(store, scope, settings_from(settings)) as held:
        return agreement_in(held, scope or Scope(), question)


def agreement_in(held: Store, scope: Scope, question: str | None = None) -> PanelReport:
    judgements = held.judgements.verdicts(held.keys(scope), question)
    if question:
        return panel_report(judgements, {})
    runs = [held.analysis.assessment(run.key) for run in list(held.summaries.ranked(scope, "labelled"))]
    reviews = [(run, run.review) for run in runs if run.review]
    people = {run.id: beside_outcome(r.verdict, run.outcome) for run, r in reviews if r.verdict != "unsure"}
    report = panel_report(judgements, people)
    labels = [label for _, review in reviews for label in review.labels]
    report.reviewers = [concord_of(f"person:{a}", f"person:{b}", pairs) for a, b, pairs in verdicts_by_pair(labels)]
    report.precisions, report.disagreements = precisions(runs, judgements), disagreements(runs)
    report.labelled = len(reviews)
    return report
