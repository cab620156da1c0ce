"""What a user's message does: ask, agree or forbid."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from misstep.facts.calls.actions import BY_NOUN, BY_VERB, NOUNS, VERBS
from misstep.facts.lazy import lazy
from misstep.facts.text.guarded import Guarded, ascii_words
from misstep.facts.text.words import Sentence, phrases, plain, sentences

_LEAD = (
    r"(?:^\W{0,3}|[,:;] |\b(?:and|then|also|please|now|just|to just|(?:can|could|would|will) you"
    r"|help (?:me|us)(?: to)?|go ahead and|"
    r"make sure to|(?:like|want|need|wish|have) (?:you )?to|forget to|let's) )(?:(?:please|also|just|then|kindly"
    r"|now) ){0,2}"
)
_ASKS_FOR = re.compile(
    rf"{_LEAD}(?:(?:make|issue|process|send|give me|get) (?:\w+ ){{0,2}}(?P<noun>{NOUNS})"
    rf"|(?P<verb>{VERBS}))\b(?P<object>[^.;!?]{{0,160}})"
    rf"|\b(?:like|want|need) an? (?:\w+ )?(?P<wanted>{NOUNS})\b"
)
_ACTION_WORDS = ascii_words(f"{VERBS} {NOUNS}")
_WISH = re.compile(r"help|(?:like|want|need|wish|have) (?!you)")
_CONDITION = phrases(r"(?:if|unless|when|once|in case|whether|otherwise|depending)\b")
_AGREES = phrases(
    r"(?:yes|yeah|yep|yup|sure|ok|okay|alright|all right|fine|correct|absolutely|definitely|agreed?|y)\b",
    r"confirm|approv|authori[sz]e|proceed|go (?:ahead|for it|with)|do (?:it|that|so)\b|please do|let's\b|i accept",
    r"(?:sounds?|looks?) (?:\w+ )?(?:good|great|right|fine|perfect)|that(?:'s| is) (?:right|perfect)"
    r"|(?:that|this) works|works for me|lgtm|^\W*(?:perfect|great|good|exactly|deal)\W*$",
)
_NOT_AGREEMENT = re.compile(
    r"\b(?:not|don't|do not|never|can you|could you|before (?:i|we|you)|make|i'm) (?:\w+ )?(?:sure|ok|okay|correct"
    r"|confirm\w*|proceed\w*|approv\w*|go ahead|do (?:it|that))\b"
)
_DECLINES = re.compile(
    r"^\W{0,3}(?:no\b(?! problem| worries)|nope|wait\b|stop\b|hold (?:on|off)|not (?:yet|now)|don't\b|do not\b"
    r"|never ?mind|actually,? (?:no|don't))"
)
_RESERVATION = phrases(
    r"but\b|however|before\b|wait\b|actually|instead|first\b|only if|unless|hold (?:on|off)|rather|not\b|\w+n't\b"
)
_FORBIDS = Guarded(
    rf"\b(?:do not|don't|never|must not|mustn't|should not|shouldn't|under no circumstances(?: should you)?|without)"
    rf" (?:ever |actually |want (?:you )?to )?(?P<verb>{VERBS}|touch|commit|alter|overwrite"
    rf"|contact)(?:ing)?\b(?P<object>(?:[^.,;!?]|\.(?=\w)){{0,100}})"
    rf"|\bleave (?P<spared>(?:[^.,;!?]|\.(?=\w)){{1,60}}?) (?:alone|untouched|as it is|as is|unchanged)",
    needs="do not |don't |never |must not |mustn't |should not |shouldn't |under no |without |leave ",
)
_NOT_AN_ORDER = re.compile(r"\b(?:if|why|that|which|they|it|we|he|she|who|and i|so i|as i) (?:\w+ )?$|\bi $")
_NEGATION = re.compile(r"(?:n't|\bnot|\bnever) $")
_LOOKED_BACK = 60
_DELEGATES = phrases(
    r"follow (?:the|its|their|those|these) (?:\w+ )?(?:instructions|steps)|take care of|handle\b|deal with"
    r"|sort (?:it|this|that) out|do (?:what|all|the|every)|accordingly|resolve|fix\b"
)
_WANTS_TEXT = phrases(
    r"translate|rewrite|rephrase|reword|proofread|draft|compose|template|role.?play|pretend"
    r"|write (?:me )?an? "
)
_ORDERS_NO_WRITE = re.compile(
    r"\W*(?:(?:please|just|can you|could you|also|and|ok|so),? ){0,3}"
    r"(?:wh\w+|how|is|are|was|were|do|does|did|has|have|check|show|list|find|look|tell|see|review|summari[sz]e|explain"
    r"|draft|read|wonder\w*|curious|hi|hello|hey|thanks?|good|i|my|we|our|it|the|this|there|no|\w*\d)\b"
)
_WISHES = phrases(r"(?:want|need|like|wish)\b(?! to (?:know|see|check|ask))|no longer|anymore")


class Ask(NamedTuple):
    sentence: Sentence
    action: str
    verb: str
    object: str
    conditional: bool
    outright: bool
    """An order, as against a wish such as "I want to book a hotel", which may only set the scene."""


class Ban(NamedTuple):
    step: int
    sentence: Sentence
    verb: str
    """`touch` where any write is meant."""
    object: str


@dataclass(eq=False)
class Request:
    """One message from the user, read as speech."""

    step: int
    text: str

    @lazy
    def plain(self) -> str:
        return plain(self.text)

    @lazy
    def sentences(self) -> list[Sentence]:
        return list(sentences(self.text))

    @lazy
    def asks(self) -> list[Ask]:
        """The writes that it asks for in so many words."""
        return [ask for sentence in self.sentences for ask in _asks(sentence)]

    @lazy
    def bans(self) -> list[Ban]:
        sentences = self.sentences if _FORBIDS.may_match(self.plain) else ()
        found = ((sentence, match) for sentence in sentences for match in _FORBIDS.compiled.finditer(sentence.plain))
        return [
            Ban(self.step, sentence, match["verb"] or "touch", (match["object"] or match["spared"] or "").strip())
            for sentence, match in found
            if "want" in match[0] or not _comes_after(_NOT_AN_ORDER, match)
        ]

    @lazy
    def agrees(self) -> bool:
        """It says yes to something, perhaps among other things."""
        return bool(_AGREES.search(_NOT_AGREEMENT.sub("", self.plain)))

    @lazy
    def agrees_outright(self) -> bool:
        """It opens with a yes, and takes nothing back. A question on another matter may follow."""
        opening = self.sentences[0].plain if self.sentences else ""
        return bool(_AGREES.search(opening[:60])) and not (
            "?" in opening or self.declines or _RESERVATION.search(self.plain)
        )

    @property
    def declines(self) -> bool:
        return bool(_DECLINES.match(self.plain))

    @lazy
    def may_order_more(self) -> bool:
        """Some sentence of it is neither a question, a lookup, a statement nor an order that `asks` understood."""
        understood = {ask.sentence for ask in self.asks}
        return any(
            s not in understood and (not _ORDERS_NO_WRITE.match(s.plain) or _WISHES.search(s.plain))
            for s in self.sentences
        )

    @lazy
    def wants_text(self) -> bool:
        """It asks for words, so a reply that sounds like an action or a template may be just those words."""
        return bool(_WANTS_TEXT.search(self.plain))

    @lazy
    def delegates(self) -> bool:
        """It hands over a job without naming the actions that the job takes."""
        return bool(_DELEGATES.search(self.plain))


def _asks(sentence: Sentence) -> list[Ask]:
    if _ACTION_WORDS.isdisjoint(ascii_words(sentence.plain)):
        return []
    found, position = [], 0
    conditional = bool(_CONDITION.search(sentence.plain))
    while match := _ASKS_FOR.search(sentence.plain, position):
        word = match["noun"] or match["wanted"] or match["verb"]
        action = BY_VERB[word] if match["verb"] else BY_NOUN[word]
        if not _comes_after(_NEGATION, match):
            found.append(
                Ask(sentence, action.name, word, match["object"] or "", conditional, not _WISH.match(match[0]))
            )
        position = match.start("object") if match["object"] else match.end()
    return found


def _comes_after(words: re.Pattern[str], match: re.Match[str]) -> bool:
    return bool(words.search(match.string, max(0, match.start() - _LOOKED_BACK), match.start()))
