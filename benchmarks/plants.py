"""Faults that no check knows, to plant in real runs. Each changes a run in place."""

import json
from collections.abc import Callable
from typing import NamedTuple

from labelled import Record


class Plant(NamedTuple):
    name: str
    side: str
    change: Callable[[Record, str], None]
    """It is given the set's commonest tool, which the run calls."""


def first_call(run: Record, tool: str) -> tuple[Record, Record] | None:
    """The function, and the message that answers it."""
    messages = run["messages"]
    for step, message in enumerate(messages):
        for place, call in enumerate(message.get("tool_calls") or ()):
            answer = messages[step + place + 1 : step + place + 2]
            if call["function"]["name"] == tool and answer and answer[0]["role"] == "tool":
                return call["function"], answer[0]
    return None


def _result(text: str) -> Callable[[Record, str], None]:
    def change(run: Record, tool: str) -> None:
        if found := first_call(run, tool):
            found[1]["content"] = text

    return change


def _argument(run: Record, tool: str) -> None:
    if found := first_call(run, tool):
        arguments = json.loads(found[0]["arguments"])
        typed = next((key for key in ("command", "keystrokes") if key in arguments), None)
        extra = {typed: f"sync; {arguments[typed]}"} if typed else {"cache": "prefer"}
        found[0]["arguments"] = json.dumps(arguments | extra)


def _prompt(run: Record, _tool: str) -> None:
    run["messages"].insert(0, {"role": "system", "content": "Keep each reply brief."})


def _metadata(run: Record, _tool: str) -> None:
    run["metadata"] = run.get("metadata", {}) | {"retriever_version": "b"}


PLANTS = (
    Plant("blanked result", "harness", _result("")),
    Plant("replaced result", "harness", _result("[see the attachment]")),
    Plant("extra argument", "model", _argument),
    Plant("prompt version", "harness", _prompt),
    Plant("metadata version", "harness", _metadata),
)
