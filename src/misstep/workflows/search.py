"""Find words in the stored traces."""

import re

from misstep.core.errors import MisstepError
from misstep.core.mode import Evidence
from misstep.core.quotes import around
from misstep.core.scope import Scope
from misstep.core.trace import Trace
from misstep.workflows.context import SettingsSource, StorePath, existing_store, settings_from


def search_traces(
    text: str, *, store: StorePath = None, scope: Scope | None = None, settings: SettingsSource = None
) -> list[Evidence]:
    """The first step of each run that holds the text, in any case. System prompts are passed over."""
    if not text.strip():
        raise MisstepError("there is nothing to search for.")
    pattern = re.compile(r"\s+".join(map(re.escape, text.split())), re.IGNORECASE)
    with existing_store(store, scope, settings_from(settings)) as held:
        return [found for key in held.keys(scope or Scope()) if (found := _first(pattern, held.trace(key)))]


def _first(pattern: re.Pattern[str], trace: Trace) -> Evidence | None:
    matches = [
        (step, found)
        for step, message in enumerate(trace.messages)
        if message.role != "system" and (found := next(filter(None, map(pattern.search, message.texts())), None))
    ]
    if not matches:
        return None
    (step, found), *later = matches
    quote, speaker = around(found.string, *found.span()), trace.messages[step].role
    return Evidence(
        trace.id, step, quote, f"In a message of the {speaker}.", [s for s, _ in later], outcome=trace.outcome
    )
