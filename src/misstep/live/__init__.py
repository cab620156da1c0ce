"""Runs as they come in, from the OTLP receiver or from a watched folder."""

from misstep.live.inbox import Inbox
from misstep.live.intake import LARGEST_REQUEST, Intake, TooLargeError
from misstep.live.receiving import receiving_spans
from misstep.live.records import Alert, LiveOptions, News
from misstep.live.watching import Listeners, watch

__all__ = [
    "LARGEST_REQUEST",
    "Alert",
    "Inbox",
    "Intake",
    "Listeners",
    "LiveOptions",
    "News",
    "TooLargeError",
    "receiving_spans",
    "watch",
]
