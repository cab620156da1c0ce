"""What a system prompt demands of the agent. One prompt serves many runs, so it is read once."""

from functools import lru_cache
from typing import NamedTuple

from misstep.facts.calls.actions import ACTIONS, GENERAL, names
from misstep.facts.speech.requests import Request
from misstep.facts.text.language import english_lead
from misstep.facts.text.words import Sentence, phrases, stems

_ANY_WRITE = phrases(
    r"(?:any|every|all|each|consequential|irreversible) (?:\w+ ){0,2}(?:action|change|write|update|operation"
    r"|modification)",
    r"(?:do|doing|(?:chang|updat|modif|touch|writ|submit|execut|commit)\w*|for|on|of) anything",
    r"anything (?:is|that|else)|making changes|side.effect",
    r"(?:update|change|modif\w+)s? the (?:\w+ )?(?:database|state|account|record)"
    r"|before (?:acting|taking action|proceeding)",
)
_INVITES_QUESTIONS = phrases(
    r"(?<!not )(?<!n't )(?<!never )(?<!than )ask "
    r"(?:the (?:user|customer|caller)|for (?:clarif|the|their|more)|(?:a )?clarifying)"
)
_LONGEST_READ_CLOSELY = 600


class _BriefPrompt(Request):
    def _telling_sentences(self) -> list[Sentence]:
        return self.sentences


class Policy(NamedTuple):
    confirm_every_write: bool
    confirm_actions: frozenset[str]
    confirm_words: frozenset[str]
    self_reliant: bool = False
    """It is told to find things out for itself, and nowhere to ask."""
    mentions_tools: bool = False
    ordered_actions: frozenset[str] = frozenset()
    """What the prompt itself tells the agent to do, which needs no request from the user."""

    def names_tool(self, tool_words: str) -> bool:
        """Whether a demand for confirmation speaks of what this tool acts on."""
        return not self.confirm_words.isdisjoint(stems(tool_words.partition(" ")[2] or tool_words))


class _Line(NamedTuple):
    demands: list[str]
    demands_of_every_write: bool
    ordered_actions: list[str]
    self_reliant: bool
    invites_questions: bool


@lru_cache(maxsize=256)
def read_policy(prompt: str) -> Policy:
    is_english = english_lead(prompt) >= 0
    lines = [_read_line(line, is_english, len(prompt) <= _LONGEST_READ_CLOSELY) for line in prompt.split("\n")]
    demands = "\n".join(text for line in lines for text in line.demands)
    policy = _read_demands(demands)
    return policy._replace(
        confirm_every_write=policy.confirm_every_write or any(line.demands_of_every_write for line in lines),
        self_reliant=any(line.self_reliant for line in lines) and not any(line.invites_questions for line in lines),
        mentions_tools="tool" in prompt.lower(),
        ordered_actions=frozenset(action for line in lines for action in line.ordered_actions),
    )


# A prompt that is filled in for each run, with a date or a customer, differs from the last in only a few lines.
@lru_cache(maxsize=4096)
def _read_line(line: str, among_english: bool, is_brief: bool) -> _Line:
    request = (_BriefPrompt if is_brief else Request)(0, line, among_english)
    said = [sentence.plain for sentence in request.sentences]
    demands = list(request.saying("demands"))
    # "Always ask before you cancel" has a word of totality too.
    specific = ACTIONS.keys() - GENERAL if request.is_english else ()
    unspecific = [s for s in demands if not any(names(action, s.plain) for action in specific)]
    return _Line(
        demands=[request.gist_of(sentence) for sentence in demands],
        demands_of_every_write=bool(request.says("every", unspecific)),
        ordered_actions=[ask.action for ask in request.asks if ask.outright],
        self_reliant=bool(request.says("reliant")),
        invites_questions=any(map(_INVITES_QUESTIONS.search, said)),
    )


@lru_cache(maxsize=256)
def _read_demands(demands: str) -> Policy:
    return Policy(
        confirm_every_write=bool(_ANY_WRITE.search(demands)),
        confirm_actions=frozenset(action for action in ACTIONS if demands and names(action, demands)),
        confirm_words=frozenset(stems(demands)),
    )
