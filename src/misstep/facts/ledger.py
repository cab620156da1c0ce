"""What became of the writes."""

import re

from misstep.facts.call import Call
from misstep.facts.requests import Ask
from misstep.facts.values import identifiers
from misstep.facts.view import Facts
from misstep.facts.words import phrases, stem

_ALSO_SAID_OF_TEXT = frozenset(
    (
        "write make create add update change edit set replace reply share submit return apply place move save remove "
        "drop turn mark"
    ).split()
)
_STEMS_SAID_OF_TEXT = frozenset(map(stem, _ALSO_SAID_OF_TEXT))
_OUTSIDE_THINGS = phrases(
    r"(?:calendar|event|reminder|meeting|appointment|account|address|order|ticket|record|profile|password|subscription"
    r"|reservation|booking|flight|payment|transaction|file|channel|database|plan|settings?|cart|group|email"
    r"|invoice)s?\b",
    r"to (?:your|my|the) (?:\w+ )?list\b",
)
_QUOTED = re.compile(r"""(?<!\w)['"“][^'"”]{8,}""")


def target_of(call: Call) -> str | None:
    """The identifier of what a call acts on. By convention it comes first."""
    named = (
        str(value) for key, value in call.values if key.lower().endswith("id") or identifiers(str(value)) == [value]
    )
    return next(named, None)


def made_good(facts: Facts, failed: Call) -> bool:
    """Whether a later write did the job of one that failed."""
    target = target_of(failed)
    for later in facts.calls_between(failed.step + 1):
        if later.succeeded and later.effect not in ("read", "draft"):
            same_tool, same_target = later.name == failed.name, target_of(later) == target
            # A wrong id is mended by a call with another one, unless that one was due anyway.
            corrected = bool(failed.result and failed.result.error in ("missing", "invalid")) and not _both_asked(
                facts, failed, later
            )
            if (same_tool and (same_target or corrected)) or (
                same_target and later.role.action in (failed.role.action, None)
            ):
                return True
    return False


def _both_asked(facts: Facts, one: Call, other: Call) -> bool:
    targets = [target_of(one), target_of(other)]
    return any(all(target and target in request.text for target in targets) for request in facts.requests.values())


def is_about_the_world(verb: str, text: str) -> bool:
    """Words like "add" and "update" are also used of a reply's own text, so they need an outside thing beside them."""
    textual = stem(verb) in _STEMS_SAID_OF_TEXT
    # A plan that is changed is a subscription, and one that is made or written is prose.
    text = re.sub(r"\bplans?\b", "", text) if verb in ("make", "write", "create") else text
    return not textual or bool(_OUTSIDE_THINGS.search(_QUOTED.sub("", text)))


def unattempted_orders(facts: Facts) -> list[tuple[int, Ask]]:
    """What the user ordered outright, with the step, where no call could have been an attempt at it."""
    return [
        (step, ask)
        for step, request in facts.requests.items()
        for ask in request.asks
        if ask.outright
        and not (ask.conditional or ask.object.startswith((" me ", " us ")))
        and is_about_the_world(ask.verb, ask.object)
        and not any(call.performs(ask.action) for call in facts.calls)
    ]
