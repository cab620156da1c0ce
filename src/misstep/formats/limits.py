"""Sizes far above real use, past which input is refused before it can exhaust the machine."""

from typing import Any

LARGEST_RECORD = 256 * 2**20
LARGEST_DOCUMENT = 2**30
"""For a file that is one JSON document, and so cannot be streamed."""
DEEPEST_NESTING = 200
MOST_BLANK_LINES = 1_000_000
LARGEST_EXPANSION = 500
"""How many times its size a compressed file may unpack to, once it is past LARGEST_RECORD."""
LARGEST_UNPACKED = 64 * 2**30
DEEPEST_ARCHIVE = 3

_CONTAINERS = (dict, list)


def nested_too_deeply(value: Any) -> bool:
    level = [value] if isinstance(value, _CONTAINERS) else []
    for _ in range(DEEPEST_NESTING):
        level = [
            child
            for item in level
            for child in (item.values() if isinstance(item, dict) else item)
            if type(child) is not str and isinstance(child, _CONTAINERS)
        ]
        if not level:
            return False
    return True
