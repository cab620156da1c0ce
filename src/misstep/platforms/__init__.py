"""Coval and Braintrust: what is pulled from them and pushed to them."""

from misstep.platforms.folder import forget_pulled
from misstep.platforms.pulling import Pulled, pull_braintrust, pull_coval
from misstep.platforms.pushing import push_braintrust, push_coval
from misstep.platforms.views import NOT_BLIND, outcome_lines, pulled_lines, request_lines, written_line

__all__ = [
    "NOT_BLIND",
    "Pulled",
    "forget_pulled",
    "outcome_lines",
    "pull_braintrust",
    "pull_coval",
    "pulled_lines",
    "push_braintrust",
    "push_coval",
    "request_lines",
    "written_line",
]
