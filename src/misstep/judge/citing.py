"""Hold a reader to its evidence: a quote has to be in the step that it cites."""

import re

from misstep.core.masking.gate import MARK
from misstep.core.quotes import excerpt
from misstep.facts.view import Facts

_ESCAPE_OR_LETTER = re.compile(r"\\[nrt]|([^\W_])")
_CALL_LABEL = re.compile(r"^\W*\(calls\)")
_CLOSING = re.compile(r"""[()\]}"']{1,4}""")
_FEWEST_LETTERS = 6
_STEPS_SUGGESTED = 3


class BadCitation(Exception):
    """Its text is for the reader."""


def cited(facts: Facts, step: int | None, quote: str | None) -> str:
    """The step's own words for a quote. Spacing, case and punctuation may differ, since readers rarely keep them."""
    if step is None or not 0 <= step < len(facts.messages):
        raise BadCitation(f"`step` must be a number from 0 to {len(facts.messages) - 1}.")
    if (found := _in_step(facts, step, quote or "")) is not None:
        return found
    elsewhere = [str(other) for other in range(len(facts.messages)) if _in_step(facts, other, quote or "")]
    hint = f"It is in step {' and '.join(elsewhere[:_STEPS_SUGGESTED])}. " if elsewhere else ""
    raise BadCitation(f"The quote is not in step {step}. {hint}Copy a few unbroken words from the step that you cite.")


def _in_step(facts: Facts, step: int, quote: str) -> str | None:
    message = facts.messages[step]
    texts = [text for text in message.texts() if _letters(text)]
    if not texts:
        return facts.quote_of(step)
    wanted = _CALL_LABEL.sub("", quote)
    for call in message.tool_calls:
        rest = wanted.lstrip().removeprefix(call.function.name)
        wanted = rest if _letters(rest) else wanted
    pieces = sorted(filter(None, map(_letters, MARK.split(wanted))), key=len, reverse=True)
    for text in texts:
        letters = _letters(text)
        telling = pieces and sum(map(len, pieces)) >= min(_FEWEST_LETTERS, len(letters))
        if telling and all(piece in letters for piece in pieces):
            return excerpt(text, *_span(text, wanted.strip(), letters.find(pieces[0]), len(pieces[0])))
    return None


def _letters(text: str) -> str:
    return "".join(letter.lower()[:1] for letter in _ESCAPE_OR_LETTER.findall(text))


def _span(text: str, quote: str, first_letter: int, length: int) -> tuple[int, int]:
    if (start := text.find(quote)) >= 0:
        return start, start + len(quote)
    places = [found.start() for found in _ESCAPE_OR_LETTER.finditer(text) if found[1]]
    end = places[first_letter + length - 1] + 1
    closing = _CLOSING.match(text, end)
    return places[first_letter], closing.end() if closing else end
