"""The profile and the agreement between sources."""

from starlette.responses import Response

from misstep.modes import titles_of
from misstep.review import BUILT_IN, agreement_in, profiles_in
from misstep.web.mode_pages import filter_choices
from misstep.web.visit import Visit


def profile(visit: Visit) -> Response:
    by, pair = visit.text("by") or None, (visit.raw("earlier"), visit.raw("later"))
    compare = visit.moment("at") or (pair if all(pair) else None)
    with visit.held() as held:
        profiles = profiles_in(held, visit.scope, visit.settings, by, compare)
        weights = visit.settings.profile.weights
        return visit.page(
            "profiles.html", profiles=profiles, groupings=BUILT_IN, choices=filter_choices(held), weights=weights
        )


def agreement(visit: Visit) -> Response:
    with visit.held() as held:
        report = agreement_in(held, visit.scope)
        titles = titles_of(held, (label.mode for each in report.disagreements for label in each.labels))
        return visit.page("agreement.html", report=report, titles=titles, choices=filter_choices(held))
