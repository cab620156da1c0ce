"""Find words in the stored traces."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from misstep.core.errors import MisstepError
from misstep.core.finding import Evidence
from misstep.core.quotes import around
from misstep.core.scope import Scope
from misstep.core.settings import Settings, SettingsSource, settings_from
from misstep.core.trace import Trace
from misstep.facts.quoting import fit_to_show
from misstep.facts.view import Facts
from misstep.modes.opening import existing_store
from misstep.modes.tables.runs import Store
from misstep.store import StorePath


def search_traces(
    text: str, *, store: StorePath = None, scope: Scope | None = None, settings: SettingsSource = None
) -> list[Evidence]:
    """The first step of each run that holds the text, in any case. System prompts are passed over."""
    with existing_store(store, scope, settings_from(settings)) as held:
        return list(filter(None, map(finder(text, held), held.keys(scope or Scope()))))


def finder(text: str, held: Store) -> Callable[[int], Evidence | None]:
    """Takes a trace's key."""
    if not text.strip():
        raise MisstepError("there is nothing to search for.")
    pattern = re.compile(r"\s+".join(map(re.escape, text.split())), re.IGNORECASE)
    # JSON writes these characters as they are, so most runs can be ruled out without being decoded.
    longest = max(re.findall(r"[A-Za-z0-9_.-]+", text), key=len, default="").lower().encode()
    return lambda key: _first(pattern, held.trace(key)) if longest in held.trace_as_json(key).lower() else None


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
    evidence = Evidence(
        trace.id, step, quote, f"In a message of the {speaker}.", [s for s, _ in later], None, trace.outcome
    )
    return replace(fit_to_show(evidence, Facts(trace, Settings())), trace=trace.id)
