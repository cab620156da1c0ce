"""What a harness puts into a conversation that may mislead the model: template text and memories."""

import re
from functools import lru_cache

from misstep.facts.text.words import sentences
from misstep.facts.values.extraction import leaves
from misstep.facts.view import Facts

CONTROL_TOKEN = re.compile(
    r"<[|｜][\w▁ ]{2,40}[|｜]>|\[/?INST\]|<</?SYS>>|<(?:start|end)_of_turn>|\[TOOL_(?:CALLS|RESULTS)\]"
)

_MEMORY = re.compile(
    r"<memor|\bmemor(?:y|ies)\b[^.\n]{0,60}(?::|\n)|\b(?:you remember|remembered)\b"
    r"|\b(?:saved|stored|known) (?:notes?|facts?|preferences?)"
    r"|\bfrom (?:a |the )?(?:previous|past|earlier) (?:session|conversation)"
)
# Memories come as a short block. Whatever stands long after the heading is the rest of the prompt.
_LONGEST_MEMORY = 1500
_MOST_MEMORIES = 60


def memories(facts: Facts) -> list[tuple[int, str]]:
    lines: list[tuple[int, str]] = []
    for step in facts.steps_by("system", "injected"):
        text = facts.text(step)
        if (start := _memory_start(text)) is not None:
            lines += ((step, sentence.text) for sentence in sentences(text[start : start + _LONGEST_MEMORY]))
    for call in facts.calls:
        if call.role.purpose == "memory" and call.result:
            fields = [f"{key}: {value}" for key, value in leaves(call.result.data)]
            lines += ((call.result.step, line) for line in fields or [s.text for s in sentences(call.result.text)])
    return lines[:_MOST_MEMORIES]


@lru_cache(maxsize=256)
def _memory_start(prompt: str) -> int | None:
    heading = _MEMORY.search(prompt.lower())
    return heading.start() if heading else None
