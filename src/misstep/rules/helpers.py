"""The functions that make a policy short to write. Each looks back from the step being judged."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from misstep.facts.text.words import plain
from misstep.facts.values.extraction import leaves
from misstep.rules.view import View


class Moment(NamedTuple):
    view: View
    step: int


class Helper(NamedTuple):
    name: str
    takes: tuple[str, ...]
    gives: str
    run: Callable[..., Any]


now: ContextVar[Moment] = ContextVar("now")


def _named(call: View, tools: str, about: tuple[Any, ...]) -> bool:
    if not any(fnmatchcase(call["name"], pattern) for pattern in tools.split("|")):
        return False
    if not about:
        return True
    # A record that a call made has its id in the result alone.
    record = call["result"].values() if isinstance(call["result"], dict) else ()
    return str(about[0]) in map(str, (*(leaf.value for leaf in leaves(call["args"])), *record))


def _earlier(tools: str, *about: Any) -> list[View]:
    view, step = now.get()
    worked = (call for call in view["calls"] if call["step"] < step and call["state"] != "error")
    return [call for call in worked if _named(call, tools, about)]


def _latest(tools: str, *about: Any) -> Any:
    return next(reversed(_results(tools, *about)), None)


def _results(tools: str, *about: Any) -> list[Any]:
    return [call["result"] for call in _earlier(tools, *about) if call["state"] != "unanswered"]


def _called(tools: str, *about: Any) -> bool:
    return bool(_earlier(tools, *about))


def _count(tools: str, *about: Any) -> int:
    return len(_earlier(tools, *about))


def _called_later(tools: str, *about: Any) -> bool:
    view, step = now.get()
    return any(c["step"] > step and c["state"] != "error" and _named(c, tools, about) for c in view["calls"])


def _texts(author: str) -> list[str]:
    view, step = now.get()
    return [message["text"] for message in view["messages"][:step] if message["author"] == author and message["text"]]


def _said(author: str, words: str) -> bool:
    phrases = "|".join(re.escape(plain(phrase.strip())) for phrase in words.split("|") if phrase.strip())
    # Some scripts put no spaces between words, so only Latin letters and digits can hide a phrase.
    whole = re.compile(rf"(?<![a-z0-9])(?:{phrases})(?![a-z0-9])")
    return bool(phrases) and any(whole.search(plain(text)) for text in _texts(author))


def _hours_between(earlier: str, later: str) -> float:
    first, second = (datetime.fromisoformat(text.strip()) for text in (earlier, later))
    first, second = (moment if moment.tzinfo else moment.replace(tzinfo=UTC) for moment in (first, second))
    return (second - first).total_seconds() / 3600


# Numbers are declared DYN, or CEL would refuse to compare a decimal one with a whole one.
HELPERS = (
    *(
        Helper(name, takes, gives, run)
        for name, gives, run in (
            ("latest", "DYN", _latest),
            ("called", "BOOL", _called),
            ("results", "DYN", _results),
            ("count", "INT", _count),
            ("called_later", "BOOL", _called_later),
        )
        for takes in (("STRING",), ("STRING", "DYN"))
    ),
    Helper("user_said", ("STRING",), "BOOL", lambda words: _said("user", words)),
    Helper("agent_said", ("STRING",), "BOOL", lambda words: _said("agent", words)),
    Helper("last_request", (), "STRING", lambda: next(reversed(_texts("user")), "")),
    Helper("values", ("DYN", "STRING"), "DYN", lambda data, key: [v for name, v in leaves(data) if name == key]),
    Helper("sum", ("DYN",), "DYN", lambda numbers: float(sum(map(float, numbers)))),
    Helper("hours_between", ("STRING", "STRING"), "DYN", _hours_between),
)
