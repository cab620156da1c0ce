"""The example's harness: it plays the customer, runs the tools and records each run."""

import json
from collections.abc import Iterator
from typing import Any

from misstep.demo import agent
from misstep.demo.scenarios import Scenario, scenarios
from misstep.demo.shop import TOOLS, Shop, ToolError

# The harness's own seeded fault: it cuts long results without regard for what they hold.
_RESULT_LIMIT = 180


def record_runs(*, mended: bool = False) -> Iterator[dict[str, Any]]:
    """Native traces of every scenario, the same each time."""
    version = "mended" if mended else "faulty"
    for task, trial, scenario in scenarios():
        messages = _converse(scenario, mended=mended)
        yield {
            "id": f"{task}-{'abcd'[trial]}" + "-mended" * mended,
            "task": task,
            "agent": f"fernleaf-{version}",
            "model": "scripted",
            "outcome": "pass" if scenario.passed(messages[-1]["content"]) else "fail",
            "synthetic": True,
            "tools": TOOLS,
            "messages": messages,
        }


def _converse(scenario: Scenario, *, mended: bool) -> agent.Chat:
    respond, follow_up = agent.mended if mended else agent.faulty, scenario.follow_up
    messages: agent.Chat = [
        {"role": "system", "content": agent.SYSTEM_PROMPT},
        {"role": "user", "content": scenario.request},
    ]
    while True:
        messages.append(move := respond(messages))
        if calls := move.get("tool_calls"):
            messages += (_run_tool(scenario.shop, call, None if mended else _RESULT_LIMIT) for call in calls)
        elif "Shall I" in move["content"]:
            messages.append({"role": "user", "content": "Yes, go ahead."})
        elif follow_up:
            messages.append({"role": "user", "content": follow_up})
            follow_up = None
        else:
            return messages


def _run_tool(shop: Shop, call: dict[str, Any], limit: int | None) -> dict[str, Any]:
    result = {"role": "tool", "tool_call_id": call["id"]}
    try:
        value = getattr(shop, call["function"]["name"])(**json.loads(call["function"]["arguments"]))
    except ToolError as error:
        return result | {"content": f"Error: {error}", "is_error": True}
    return result | {"content": json.dumps(value)[:limit]}
