"""What a system prompt demands of the agent. One prompt serves many runs, so it is read once."""

from functools import lru_cache
from typing import NamedTuple

from misstep.facts.calls.actions import ACTIONS, names
from misstep.facts.speech.requests import Request
from misstep.facts.text.words import phrases, stems

_DEMANDS_CONFIRMATION = phrases(
    r"(?:obtain|get|ask(?: \w+){0,2} for|require|need|wait for|seek|receive|request|without|only after|only with)s? "
    r"(?:[\w'-]+ ){0,4}(?:confirmation|approval|consent|go-ahead|yes\b|(?:explicit|'s|their) permission)",
    r"(?:confirm|check with|ask)(?: [\w'-]+){0,6} before\b",
    r"before\b.{0,120}\b(?:confirm with|check with"
    r"|ask (?:the \w+ |them )?(?:to confirm|to approve|for permission|first))",
    r"(?:user|customer|caller) (?:must|has to|needs to) (?:\w+ )?(?:confirm|approve)",
    r"(?:until|unless|only after) the (?:user|customer|caller) (?:\w+ ){0,2}(?:confirm|approv|says? yes)",
)
_WAIVES = phrases(
    r"(?:no need|(?:do not|don't|never) (?:need|have)) (?:to|for)|(?:do not|don't|never) (?:ask|wait|seek|request)"
    r"|not require",
    r"(?:may|can|free to|proceed|act)\b(?: \w+){0,6} without",
)
_IDENTITY = phrases(r"(?:confirm|ask for) (?:[\w']+ ){0,2}(?:identity|name|email|id)\b")
_ANY_WRITE = phrases(
    r"(?:any|every|all|each|consequential|irreversible) (?:\w+ ){0,2}(?:action|change|write|update|operation"
    r"|modification)",
    r"anything|making changes|side.effect|(?:update|change|modif\w+)s? the (?:\w+ )?(?:database|state|account|record)"
    r"|before (?:acting|taking action|proceeding)",
)
_SELF_RELIANCE = phrases(
    r"use (?:[\w']+ ){0,3}tools to (?:try to )?(?:find|look|disambiguate|resolve|gather|discover|figure|work out|get"
    r"|see|fill)",
    r"(?:do not|don't|never) ask (?:the user|for clarif|questions|follow)|without asking|autonomous"
    r"|no (?:user|human|one) (?:is|will)",
)
_INVITES_QUESTIONS = phrases(
    r"(?<!not )(?<!n't )(?<!never )ask (?:the (?:user|customer|caller)|for (?:clarif|the|their|more)|(?:a )?clarifying)"
)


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
    ordered_actions: list[str]
    self_reliant: bool
    invites_questions: bool


@lru_cache(maxsize=256)
def read_policy(prompt: str) -> Policy:
    lines = [_read_line(line) for line in prompt.split("\n")]
    demands = "\n".join(text for line in lines for text in line.demands)
    return _read_demands(demands)._replace(
        self_reliant=any(line.self_reliant for line in lines) and not any(line.invites_questions for line in lines),
        mentions_tools="tool" in prompt.lower(),
        ordered_actions=frozenset(action for line in lines for action in line.ordered_actions),
    )


# A prompt that is filled in for each run, with a date or a customer, differs from the last in only a few lines.
@lru_cache(maxsize=4096)
def _read_line(line: str) -> _Line:
    request = Request(0, line)
    said = [sentence.plain for sentence in request.sentences]
    demands = [text for text in said if _DEMANDS_CONFIRMATION.search(text) and not _WAIVES.search(text)]
    return _Line(
        demands=[text for text in demands if not _IDENTITY.search(text) or "explicit" in text],
        ordered_actions=[ask.action for ask in request.asks if ask.outright],
        self_reliant=any(map(_SELF_RELIANCE.search, said)),
        invites_questions=any(map(_INVITES_QUESTIONS.search, said)),
    )


@lru_cache(maxsize=256)
def _read_demands(demands: str) -> Policy:
    return Policy(
        confirm_every_write=bool(_ANY_WRITE.search(demands)),
        confirm_actions=frozenset(action for action in ACTIONS if demands and names(action, demands)),
        confirm_words=frozenset(stems(demands)),
    )
