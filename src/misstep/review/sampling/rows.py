"""A picked run as a row of the review table."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from misstep.core.finding import Assessment
from misstep.core.quotes import excerpt
from misstep.core.trace import Trace
from misstep.facts.text.words import name_words
from misstep.facts.view import Facts
from misstep.formats import as_text
from misstep.modes import without_people
from misstep.review.sampling.records import Draw, SampleRow

_LINK_WORDS = frozenset({"url", "link", "permalink", "href"})
_RECORDING_WORDS = frozenset({"recording", "audio"})
_RESULT_WORDS = frozenset({"result", "trace", "run", "dashboard", "conversation", "simulation", "call", "log", "app"})
_DEEPEST = 2


def row_of(draw: Draw, position: int, facts: Facts, run: Assessment) -> SampleRow:
    pick, labelled, run = draw.picks[position], run.review is not None, without_people(run)
    trace, root = facts.trace, run.diagnosis
    finding = run.root_finding(root) if root else None
    link, recording = links_of(trace, facts.settings.review.link)
    reasons = " ".join(reason.text for reason in run.risk_reasons[:2]) if pick.reason == "suspected" else None
    return SampleRow(
        trace=trace.id,
        reason=pick.reason,
        probability=pick.probability,
        detail=pick.detail,
        sample=draw.number,
        population=draw.population,
        position=position + 1,
        source_id=trace.source_id or trace.id,
        source=trace.source.format if trace.source else "",
        time=trace.started_at,
        excerpt=(finding and finding.quote) or request_of(facts),
        expected=as_text(trace.expected) or (finding.contrast.expected if finding and finding.contrast else None),
        observation=finding.explanation if finding else reasons or None,
        proposed_mode=root.cause if root in run.causes and root else None,
        confidence=root.confidence if root else None,
        attribution=root.side if root else None,
        verdict=root.verdict if root else None,
        impact=run.impact,
        step=root.step if root else None,
        risk=run.risk,
        link=link,
        recording=recording,
        labelled=labelled,
    )


def request_of(facts: Facts) -> str:
    texts = [request.text for request in facts.requests.values()]
    return excerpt(facts.trace.goal or next((text for text in texts if len(text.split()) > 2), "".join(texts[:1])))


def links_of(trace: Trace, template: str | None) -> tuple[str | None, str | None]:
    """To the run on the platform that it came from, and to its recording."""
    found = list(_links(trace.metadata))
    recording = next((url for words, url in found if words & _RECORDING_WORDS), None)
    if template:
        return template.replace("{id}", quote(trace.source_id or trace.id, safe="")), recording
    pages = (
        url for words, url in found if words <= _LINK_WORDS or (words & _RESULT_WORDS and not words & _RECORDING_WORDS)
    )
    return next(pages, None), recording


def _links(fields: dict[str, Any], depth: int = 0) -> Iterator[tuple[frozenset[str], str]]:
    for key, value in fields.items():
        words = frozenset(name_words(key))
        if isinstance(value, dict) and depth < _DEEPEST:
            yield from ((own | (words & _RECORDING_WORDS), url) for own, url in _links(value, depth + 1))
        elif isinstance(value, str) and words & (_LINK_WORDS | _RECORDING_WORDS) and _is_address(value):
            yield words, value


def _is_address(text: str) -> bool:
    return text.startswith(("https://", "http://")) and text.isprintable() and " " not in text
