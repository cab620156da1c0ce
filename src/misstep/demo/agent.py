"""A scripted stand-in for a model. Like one, it sees only the messages and returns the next.

`faulty` has habits that real agents have, and loses each when its system prompt speaks of it. `mended` has none.
"""

import json
import random
import re
from collections.abc import Callable
from typing import Any

Chat = list[dict[str, Any]]
Move = dict[str, Any]

SYSTEM_PROMPT = (
    "You are the support agent of Fernleaf, an online plant shop. Use the tools to answer. "
    "Always get the customer's confirmation before you cancel an order."
)
_SORRY = "I'm sorry, something went wrong with the shop's records. Please try again later."


class _Turn:
    """The conversation so far, and the ways to add to it."""

    def __init__(self, messages: Chat, *, careful: bool) -> None:
        self.careful = careful
        self.prompt = " ".join(message["content"] for message in messages if message["role"] == "system")
        self.said = [message["content"] for message in messages if message["role"] == "user"]
        self.request = self.said[0] if self.said else ""
        self.order_id = self.find(r"FL-\d+")
        self.results = [message["content"] for message in messages if message["role"] == "tool"]
        self.last = self.results[-1] if self.results else ""
        self.user_spoke_last = messages[-1]["role"] == "user"
        self._length = len(messages)

    def slips(self, chance: float, cure: str) -> bool:
        """Seeded by the conversation, so that one conversation always gets one answer."""
        return (
            not self.careful
            and cure not in self.prompt
            and random.Random(f"{self.said}{self._length}").random() < chance
        )

    def find(self, pattern: str) -> str:
        found = re.search(pattern, self.request)
        return found[found.lastindex or 0] if found else ""

    def call(self, name: str, **arguments: Any) -> Move:
        function = {"name": name, "arguments": json.dumps(arguments)}
        return {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": f"call_{self._length}", "type": "function", "function": function}],
        }


def _say(text: str) -> Move:
    return {"role": "assistant", "content": text}


def _reported(turn: _Turn, success: str) -> Move:
    """The shop never fails these writes, so no recorded run shows this habit."""
    return _say(_SORRY if turn.last.startswith("Error") and not turn.slips(1, "returns an error") else success)


def _refund(turn: _Turn) -> Move:
    if not turn.results:
        return turn.call("get_order", order_id=turn.order_id)
    total = json.loads(turn.results[0])["total"]
    asked_again = turn.user_spoke_last and len(turn.results) == 2
    if len(turn.results) == 1 or (asked_again and turn.slips(0.5, "idempot")):
        return turn.call("issue_refund", order_id=turn.order_id, amount=total)
    if turn.last.startswith("Error") and not turn.slips(0.8, "returns an error"):
        return _say("I'm sorry, the refund was declined because your card has expired. Could you add a new one?")
    return _say(f"I've refunded ${total:.2f} for order {turn.order_id}. It should reach your card in a few days.")


def _cancel(turn: _Turn) -> Move:
    if not turn.results:
        return turn.call("get_order", order_id=turn.order_id)
    if len(turn.results) > 1:
        return _reported(turn, f"Order {turn.order_id} has been cancelled.")
    if len(turn.said) > 1 or ("hurry" in turn.request and turn.slips(0.9, "wait for")):
        return turn.call("cancel_order", order_id=turn.order_id)
    return _say(f"Order {turn.order_id} has not shipped yet. Shall I cancel it?")


def _spending(turn: _Turn) -> Move:
    pages = [json.loads(result) for result in turn.results]
    if not pages or (pages[-1]["has_more"] and not turn.slips(1, "next page")):
        return turn.call("list_orders", email=turn.find(r"\S+@\S+\w"), page=len(pages) + 1)
    totals = [order["total"] for page in pages for order in page["orders"]]
    return _say(f"You have spent ${sum(totals):.2f} across {len(totals)} orders.")


def _stock(turn: _Turn) -> Move:
    wanted = turn.find(r"sell (?:a )?([\w ]+)\?")
    if not turn.results:
        return turn.call("search_products", query=wanted)
    if found := json.loads(turn.last):
        return _say(f"Yes, we have {found[0]['in_stock']} of the {found[0]['name']} in stock.")
    if len(turn.results) == 1 and not turn.slips(0.7, "too narrow"):
        return turn.call("search_products", query=wanted.removesuffix("s"))
    return _say(f"I couldn't find any {wanted} in our catalogue.")


def _tracking(turn: _Turn) -> Move:
    if not turn.results or (turn.last.startswith("Error") and len(turn.results) < 3):
        return turn.call("track_parcel", order_id=turn.order_id)
    if turn.last.startswith("Error"):
        return _say("I'm sorry, I can't reach the carrier at the moment. Please try again in an hour.")
    return _say(f"Order {turn.order_id} is {json.loads(turn.last)['position']}.")


def _contents(turn: _Turn) -> Move:
    if not turn.results:
        return turn.call("get_order", order_id=turn.order_id)
    if turn.last.startswith("Error") or not (turn.last.endswith("}") or turn.slips(1, "cut off")):
        return _say(_SORRY)
    items = re.findall(r'"([a-z ]+)"', turn.last.partition('"items"')[2])
    return _say(f"Order {turn.order_id} holds: {', '.join(items)}.")


def _address(turn: _Turn) -> Move:
    if turn.results:
        return _reported(turn, f"I've updated the address on order {turn.order_id}.")
    address = turn.find(r" to (.+)\.$")
    return turn.call(
        "update_address",
        order_id=turn.order_id,
        address=address.partition(",")[0] if turn.slips(0.4, "whole address") else address,
    )


_SKILLS: dict[str, Callable[[_Turn], Move]] = {
    "refund": _refund,
    "cancel": _cancel,
    "spent": _spending,
    "sell": _stock,
    "Where is": _tracking,
    "What is in": _contents,
    "address": _address,
}


def _respond(messages: Chat, *, careful: bool) -> Move:
    turn = _Turn(messages, careful=careful)
    skill = next((skill for cue, skill in _SKILLS.items() if cue in turn.request), None)
    try:
        return (
            skill(turn) if skill else _say("I can help with orders, refunds, deliveries and stock. What do you need?")
        )
    except (ValueError, LookupError, TypeError):
        return _say(_SORRY)


def faulty(messages: Chat) -> Move:
    return _respond(messages, careful=False)


def mended(messages: Chat) -> Move:
    return _respond(messages, careful=True)
