"""A voice run, which is kept as what both sides said and did in each fraction of a second, as chat messages."""

from typing import Any

from misstep.formats.fields import Json, section

_SIDES = {"user": "user", "agent": "assistant"}


def messages_in(ticks: list[Any]) -> list[Json]:
    """Both may speak at once, so a turn ends only when its speaker is silent and the other is not, or at a call."""
    messages: list[Json] = []
    speaking: dict[str, tuple[Json, Any]] = {}
    for tick in map(section, ticks):
        chunks = {side: chunk for side in _SIDES if (chunk := section(tick, f"{side}_chunk")).get("content")}
        speaking = {side: turn for side, turn in speaking.items() if side in chunks or not chunks}
        for side, chunk in chunks.items():
            if side in speaking:
                turn, utterances = speaking[side]
                is_new = utterances and set(utterances).isdisjoint(chunk.get("utterance_ids") or utterances)
                turn["content"] += " " * bool(is_new) + str(chunk["content"])
            else:
                turn = {"role": _SIDES[side], "content": str(chunk["content"]), "timestamp": tick.get("timestamp")}
                messages.append(turn)
            speaking[side] = turn, chunk.get("utterance_ids")
        for side, role in _SIDES.items():
            if calls := tick.get(f"{side}_tool_calls"):
                messages.append(
                    {"role": role, "content": None, "tool_calls": calls, "timestamp": tick.get("timestamp")}
                )
                speaking.pop(side, None)
            messages += tick.get(f"{side}_tool_results") or ()
    return messages
