"""Split a session into episodes: one request and the work on it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from misstep.facts.speech.replies import Reply
from misstep.facts.speech.requests import Request
from misstep.facts.speech.turns import Author
from misstep.facts.text.words import phrases

_CARRIES_ON = phrases(
    r"^\W*(?:no\b|but\b|wait|why|that|this|it\b|still|hello\?|are you|really|what\?|hmm|try again|continue|go on"
    r"|keep going)",
    r"(?:didn't|did not|doesn't|does not) work|you (?:said|didn't|did not|forgot|missed)|i (?:said|asked|meant|told)"
    r"|still\b|again\b",
)
_ASKS_SOMETHING = phrases(
    r"please|can you|could you|i (?:\w+ )?(?:want|need|would like)|i'd (?:\w+ )?like|now\b|next\b|also\b"
)
_PLEASANTRY = phrases(
    r"^\W*(?:thanks|thank you|great|perfect|ok|okay|bye|goodbye|cool|nice|got it|i understand|alright)"
)
_SHORTEST_REQUEST = 3


class Episode(NamedTuple):
    start: int
    end: int
    """Exclusive."""
    closing: Reply | None
    """The agent's last word in it, unless a call came later."""


def split_episodes(
    authors: Sequence[Author], replies: Mapping[int, Reply], requests: Mapping[int, Request], call_steps: set[int]
) -> list[Episode]:
    episodes: list[Episode] = []
    start, asked = 0, False
    closing: Reply | None = None
    for step, author in enumerate(authors):
        if author == "agent":
            closing = None if step in call_steps else replies[step]
        elif author == "user" and step in requests:
            if asked and closing and _is_new_request(requests[step], closing):
                episodes.append(Episode(start, step, closing))
                start, closing = step, None
            asked = asked or _is_long_enough(requests[step])
    return [*episodes, Episode(start, len(authors), closing)]


def _is_long_enough(request: Request) -> bool:
    return len(request.text.split(maxsplit=_SHORTEST_REQUEST)) >= _SHORTEST_REQUEST


def _is_new_request(request: Request, previous: Reply) -> bool:
    if not previous.parts or not _is_long_enough(request) or previous.asks_anything:
        return False
    if _CARRIES_ON.search(request.plain) or request.agrees_outright:
        return False
    return (
        not _PLEASANTRY.search(request.plain)
        or bool(request.asks)
        or ("?" in request.plain and bool(_ASKS_SOMETHING.search(request.plain)))
    )
