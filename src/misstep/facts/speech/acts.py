"""The one seam between text and checks: a sentence goes in, and whether it performs a speech act comes out."""

import re
from typing import Literal

from misstep.facts.calls.actions import ACTIONS
from misstep.facts.speech.classifier.reading import Reading, read
from misstep.facts.speech.english import agent, user
from misstep.facts.speech.english.claims import claim_in
from misstep.facts.text.words import Sentence, phrases

AgentAct = Literal[
    "done", "sounds_done", "earlier", "passes_on", "passing", "fixed", "supposes",
    "promises", "waits", "asks", "invites_an_answer", "approval", "handoff", "reference",
    "fails", "owns_up", "names_trouble", "denies_trouble", "mentions_failure", "unable", "refuses", "rule", "nothing",
    "partial", "leaves_open", "unreproduced", "hedges", "illustrates", "unknown", "lacks_evidence",
]  # fmt: skip
UserAct = Literal[
    "orders", "wishes", "forbids", "delegates", "looks", "text", "again", "all",
    "agrees", "opens_with_yes", "reserves", "declines", "interrupts", "corrects", "complains", "carries_on",
    "acknowledges", "thanks", "demands", "every", "reliant",
]  # fmt: skip
Act = AgentAct | UserAct

ENGLISH = agent.WORDINGS | user.WORDINGS
# An act is the classifier's label of the same name, but for these.
_LABELS: dict[Act, tuple[str, ...]] = {
    "sounds_done": ("done",),
    "passes_on": ("earlier",),
    "fixed": ("passing",),
    "supposes": ("hedges", "waits"),
    "invites_an_answer": ("asks",),
    "owns_up": ("fails",),
    "names_trouble": ("fails",),
    "denies_trouble": (),
    "mentions_failure": ("fails",),
    "refuses": ("unable", "rule"),
    "leaves_open": ("partial", "fails"),
    "illustrates": ("hedges",),
    "lacks_evidence": ("unknown", "nothing"),
    "opens_with_yes": ("agrees",),
    "carries_on": ("corrects", "complains", "declines", "again"),
    "acknowledges": ("thanks", "agrees"),
}
# In English the classifier adds the wordings that the patterns lack, for these acts.
_ADDED_IN_ENGLISH: frozenset[Act] = frozenset(
    {
        "promises", "fails", "owns_up", "names_trouble", "mentions_failure", "unable",
        "nothing", "passing", "partial", "leaves_open", "unreproduced", "agrees", "opens_with_yes", "declines",
        "interrupts", "corrects", "again", "demands", "reliant", "approval", "all",
    }
)  # fmt: skip
# These are asked where they are likely already, as after an empty search or in the answer to a proposal, or they can
# only clear the agent. The rest must be certain.
_LIKELY_WHERE_ASKED = frozenset({"nothing", "agrees", "all", "again", "partial", "passing", "unreproduced"})
# English without such a word is too often misread, and one misread line of a prompt would fault every run.
_NEEDS: dict[Act, re.Pattern[str]] = {
    "demands": phrases(r"confirm|approv|consent|permission|go.ahead|ok\b|okay|yes\b|agree|sign.off|ask|green|with the"),
    "unreproduced": phrases(
        r"repro|replicat|trigger|(?:for|on) (?:me|my)\b|(?:not|\w{1,9}n't) (?:see|get|happen|occur)"
    ),
    "unable": phrases(
        r"(?:i|we|me|my|us|our)\b|sorry|unfortunately|afraid|beyond|outside|no way|\w{0,2}(?:able|possible)|can"
    ),
    "promises": phrases(
        r"(?:i|we|me|us|let's|time to|on it|on my)\b|^(?:now|next|then|first)\b",
        r"moment|second|sec\b|hold|bear|hang|stand by|\w+ing\b",
    ),
    "corrects": re.compile(r"\A(?!(?:sorry|oops)\W{1,3}i meant)"),
}
# The classifier takes "look before you change anything" for "ask before you change anything".
_SPEAKS_OF_CONSENT = re.compile(
    "confirm|conferm|conse|approv|appro|aprob|aprov|permi|autori|accord|acuerdo|acordo|visto bueno|valid|aval|pregunt"
    "|pergunt|demand|chied|feu vert|via libera|bestätig|zustimm|zugestimmt|einverst|freigab|genehm|frag|absegn|erlaub"
    r"|freigeg|\b(?:ok|ja|sí|sì|sim|oui|да)\b|肯定|先问"
    "|подтвер|соглас|разреш|одобр|спрос|спрашив|同意|批准|许可|询问|承認|了承|承諾|許可|확인|동의|승인|허락"
    # This word also means "check", so it must be of a person.
    "|(?:用户|用戶|客户|顾客|对方|ユーザー?|お?客様?|利用者|本人).{0,15}(?:确认|確認)|確認を[取得と]|(?:获得|得到|征得|等).{0,8}确认"
    "|पुष्टि|सहमति|अनुमति|मंज़ूरी|मंजूरी|पूछ|أكيد|يؤكد|وافق|إذن|اسأل"
)
_OF_TROUBLE = frozenset({"fails", "owns_up", "names_trouble", "nothing"})
# These open many a reply, and one that was heard as trouble would excuse whatever follows it.
_PLEASANTRY = re.compile(
    r"(?:thank(?:s| you) for (?:\w+ing|your)(?: \w+){0,3}|(?:no|not a) problem|here(?:'s| is) what i found)\W*"
)
_TROUBLES = frozenset({"fails", "nothing", "partial", "rule", "unknown", "hedges", "waits", "earlier"})
_QUESTION_MARKS = ("?", "？", "؟")


def performs(act: Act, sentence: str, *, in_english: bool, closely: bool = True) -> bool | None:
    """None where it is unsure. `sentence` is plain text, and English is given to the classifier only if `closely`.

    >>> performs("done", "die buchung ist bestätigt.", in_english=False)
    True
    """
    if act in _OF_TROUBLE and _PLEASANTRY.fullmatch(sentence):
        return False
    if in_english and act in ENGLISH:
        if ENGLISH[act](sentence):
            return not (closely and act == "fails" and _only_sounds_like_trouble(sentence))
        if not closely or act not in _ADDED_IN_ENGLISH or (act in _NEEDS and not _NEEDS[act].search(sentence)):
            return False
    if act == "demands" and not in_english and not _SPEAKS_OF_CONSENT.search(sentence):
        return False
    reading, labels = read(sentence), _LABELS.get(act, (act,))
    if in_english and (act in ENGLISH or act == "done"):
        return _overrules_the_patterns(reading, labels, sentence)
    if "asks" in labels and is_a_question(sentence):
        return not reading.says("courtesy")
    answers = set(map(reading.says, labels))
    return True if True in answers else None if None in answers else False


def _overrules_the_patterns(reading: Reading, labels: tuple[str, ...], sentence: str) -> bool:
    if agent.BARE_APOLOGY.fullmatch(sentence) or (labels == ("approval",) and agent.WANTS_DETAILS.search(sentence)):
        return False
    if labels[0] in _LIKELY_WHERE_ASKED and reading.says(labels[0]):
        return True
    # "The account has been disabled" reports work, though its verb sounds like trouble.
    return any(map(reading.is_certain, labels)) and not ("fails" in labels and claim_in(Sentence(sentence, sentence)))


def _only_sounds_like_trouble(sentence: str) -> bool:
    """The patterns take in every "but", "still" and "not", as in "enjoy, and don't forget your towel"."""
    if ENGLISH["owns_up"](sentence) or ENGLISH["names_trouble"](sentence):
        return False
    return _TROUBLES.isdisjoint(read(sentence).scores)


def is_a_question(sentence: str) -> bool:
    return sentence.endswith(_QUESTION_MARKS)


def has_a_question(text: str) -> bool:
    return any(mark in text for mark in _QUESTION_MARKS)


def gloss(sentence: str) -> str:
    """English words for the actions and things that it speaks of, to be set beside the names of tools."""
    reading = read(sentence)
    return " ".join([*(ACTIONS[action].verb for action in reading.actions), *reading.things])
