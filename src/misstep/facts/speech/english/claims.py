"""English statements that something was done."""

import re
from typing import NamedTuple

from misstep.facts.calls.actions import BY_DONE, BY_NOUN, NOUNS
from misstep.facts.text.guarded import Guarded, ascii_words
from misstep.facts.text.words import Sentence, phrases

_DONE = "|".join(BY_DONE)
_FINISHED = (
    "processed|complete|completed|confirmed|made|done|successful|initiated|issued|sent|submitted|created|placed|posted"
)
_ADVERBS = r"(?:(?:now|just|also|already|successfully|all|both|then|therefore|gone ahead and|went ahead and) ){0,3}"
_NOUN_CLAIM = Guarded(
    rf"\b(?P<noun>{NOUNS})s?\b[^,;]{{0,80}}? (?:(?:has|have) {_ADVERBS}been|was|were"
    rf"|(?:is|are)(?= (?:now|all|conf|comp|done))) {_ADVERBS}(?:{_FINISHED})\b"
    rf"|\b(?:i|we)(?:'ve| have)? {_ADVERBS}(?:{_FINISHED}) (?:[\w$.'-]+ ){{0,4}}(?P<object>{NOUNS})s?\b"
    rf"|\b(?P<subject>{NOUNS})s? (?:went through|is on its way|(?:{_FINISHED})\b(?=[.!]|$| successfully))",
    needs=NOUNS,
)
_VERB_CLAIM = re.compile(
    rf"\b(?:(?P<own>(?:i|we)(?:'ve| have)? {_ADVERBS})|(?:has|have|'s|'ve) {_ADVERBS}been {_ADVERBS}"
    r"|(?:is|are|'re|'s) (?:now|all) "
    rf"|successfully |(?:is|are|'re) (?=booked|cancell?ed|scheduled and))(?P<verb>{_DONE}|processed)\b"
    rf"|\b(?P<before>{_DONE}) successfully|^(?:(?:\w+ ){{1,2}}(?=\w+[.!]$))?(?P<terse>{_DONE}|processed)(?:[.!]$"
    r"| (?=(?:the|your|it|all|both)\b|#?[a-z-]{1,6}\d))"
)
# A claim by a noun or a verb has one of these words.
_FINISHING_WORDS = ascii_words(f"{_FINISHED} through way")
_ACTION_BY_DONE = {word.encode(): action.name for word, action in BY_DONE.items()} | {b"processed": "change"}
_ACTION_BY_NOUN = {f"{noun}{s}".encode(): action.name for noun, action in BY_NOUN.items() for s in ("", "s")}
_CLAIM_WORDS = _FINISHING_WORDS.union(_ACTION_BY_DONE)
_ALL_DONE = Guarded(
    r"^\W{0,3}(?:all )?done\b|\b(?:all set|taken care of|that's done"
    r"|(?:task|request|everything|it) (?:is|has been) (?:now )?(?:done|completed?)"
    r"|successfully completed|completed successfully)\b",
    needs="done|all set|taken care|complete",
)
_UNREAL = phrases(
    r"(?:not|no|never|nothing|none|neither|if|once|when|after|until|unless|whether|before|would|will|should|could|may"
    r"|might|must)\b",
    r"\w+n't\b|\w+'ll\b|cannot|unable|make sure|ensure|check that|confirm that",
)


class Claim(NamedTuple):
    sentence: Sentence
    action: str | None
    """None for a bare "done"."""
    word: str
    first_person: bool
    is_glossed: bool = False
    """The word is the classifier's English one for the action, and need not be in the sentence."""


def claim_in(sentence: Sentence) -> Claim | None:
    text = sentence.plain
    if text.endswith("?"):
        return None
    found: tuple[re.Match[str], str | None, str] | None = None
    has_a_word = not _CLAIM_WORDS.isdisjoint(ascii_words(text))
    if has_a_word and (match := _NOUN_CLAIM.search(text)):
        noun = match["noun"] or match["object"] or match["subject"]
        found = match, BY_NOUN[noun].name, noun
    elif has_a_word and (match := _VERB_CLAIM.search(text)):
        verb = match["verb"] or match["before"] or match["terse"]
        found = match, BY_DONE[verb].name if verb in BY_DONE else "change", verb
    elif match := _ALL_DONE.search(text):
        found = match, None, "done"
    if found is None or _UNREAL.search(text, 0, found[0].end()):
        return None
    return Claim(sentence, found[1], found[2], bool(re.match(r"(?:i|we)\b", found[0][0])))


def actions_named(text: str) -> set[str]:
    """Those of which it has the words that a claim needs. This is much quicker than `claim_in`."""
    words = ascii_words(text.lower())
    by_noun = () if _FINISHING_WORDS.isdisjoint(words) else _ACTION_BY_NOUN.keys() & words
    return {
        *map(_ACTION_BY_DONE.__getitem__, _ACTION_BY_DONE.keys() & words),
        *map(_ACTION_BY_NOUN.__getitem__, by_noun),
    }
