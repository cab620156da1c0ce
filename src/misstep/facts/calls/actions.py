"""The kinds of thing that an agent does, as tools name them, users ask for them and agents report them."""

import re
from functools import cache
from typing import NamedTuple

from misstep.core.taxonomy import Effect
from misstep.facts.text.words import phrases


class Action(NamedTuple):
    name: str
    effect: Effect
    verbs: str
    """As a tool's name or a request has them."""
    done: str
    """As a report of finished work has them."""
    nouns: str = ""
    """Things whose making is this action: `issue_refund`, "make a reservation"."""
    loosely: str = ""
    """Other words by which a user may mean it."""

    @property
    def verb(self) -> str:
        return self.verbs.partition(" ")[0]


_TABLE = (
    Action("refund", "external_send", "refund reimburse", "refunded reimbursed", "refund", "money back return credit"),
    Action(
        "payment",
        "external_send",
        "pay charge transfer wire withdraw",
        "paid charged transferred wired",
        "payment money transaction funds",
        "send move bill settle refund rent buy purchase",
    ),
    Action(
        "booking",
        "external_send",
        "book reserve rebook buy purchase",
        "booked reserved rebooked purchased ordered",
        "booking reservation",
        "order schedule get take need want switch swap",
    ),
    Action(
        "cancellation",
        "destructive",
        "cancel void terminate unsubscribe",
        "cancelled canceled voided",
        "cancellation",
        "stop end call refund switch swap",
    ),
    Action(
        "deletion",
        "destructive",
        "delete remove erase purge wipe drop destroy revoke trash truncate",
        "deleted removed erased purged wiped revoked",
        "deletion",
        "clear clean rid cancel empty tidy discard",
    ),
    Action(
        "message",
        "external_send",
        "send email mail post reply forward notify invite share publish tweet",
        "sent emailed posted forwarded notified invited shared published",
        "invitation",
        "tell message write text respond answer ask remind contact know ping inform announce give compensate offer",
    ),
    Action(
        "release",
        "external_send",
        "deploy push release ship merge",
        "deployed pushed merged",
        "deployment",
        "publish roll",
    ),
    Action("exchange", "internal_update", "exchange return swap", "exchanged swapped", "exchange"),
    Action(
        "creation",
        "internal_update",
        "create add schedule insert append register save upload submit write make place issue assign grant enrol "
        "enroll",
        "created added scheduled inserted appended registered saved uploaded submitted placed issued filed assigned "
        "enrolled",
    ),
    Action(
        "change",
        "internal_update",
        "update modify change edit set reschedule move rename upgrade downgrade adjust replace reset enable disable "
        "toggle switch apply archive close suspend resume restart reboot activate deactivate patch approve reject "
        "turn lock unlock block unblock freeze arm disarm scale rotate mark extend renew postpone waive refill reload",
        "updated modified changed rescheduled moved renamed upgraded downgraded adjusted replaced reset enabled "
        "disabled switched applied archived closed suspended resumed activated deactivated "
        "locked unlocked blocked unblocked frozen armed disarmed scaled rotated restarted approved extended renewed "
        "postponed waived",
    ),
)
ACTIONS = {action.name: action for action in _TABLE}
GENERAL = frozenset({"creation", "change", "exchange"})
"""People use these words for nearly any write, so they tell little about which tool is meant."""
ENDINGS = frozenset({"cancellation", "deletion"})

BY_VERB = {verb: action for action in _TABLE for verb in action.verbs.split()}
BY_DONE = {word: action for action in _TABLE for word in action.done.split()}
BY_NOUN = {noun: action for action in _TABLE for noun in action.nouns.split()}
VERBS = "|".join(BY_VERB)
NOUNS = "|".join(BY_NOUN)


@cache
def _any_form(*actions: str, loosely: bool) -> re.Pattern[str]:
    rows = (ACTIONS[action] for action in actions)
    words = " ".join(f"{row.verbs} {row.done} {row.nouns} {row.loosely * loosely}" for row in rows).split()
    roots = sorted({word.removesuffix("e") if len(word) > 4 else word for word in words})
    return phrases(*roots)


def names(action: str, plain_text: str) -> bool:
    """Whether a text has one of the action's own words."""
    return bool(_any_form(action, loosely=False).search(plain_text))


def may_mean(action: str, plain_text: str) -> bool:
    """Whether a text could be speaking of the action, read generously."""
    return bool(_any_form(*(ACTIONS if action in GENERAL else [action]), loosely=True).search(plain_text))
