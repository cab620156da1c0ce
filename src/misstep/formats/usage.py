"""Token counts: read under any provider's names, and added up."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from misstep.formats.fields import first

_TOKEN_COUNTS = {
    "input_tokens": "input_tokens prompt_tokens inputTokens promptTokens promptTokenCount prompt_token_count "
    "request_tokens input",
    "output_tokens": "output_tokens completion_tokens outputTokens completionTokens candidatesTokenCount "
    "candidates_token_count response_tokens output",
}
# Anthropic leaves these out of its count of input tokens.
_CACHED_TOKENS = ("cache_read_input_tokens", "cache_creation_input_tokens")


def read_usage(usage: Any) -> dict[str, int]:
    """Token counts under any provider's names."""
    if not isinstance(usage, dict):
        return {}
    counts = {key: count for key, given in usage.items() if (count := _count(key, given)) is not None}
    found = {name: first(counts, *keys.split()) for name, keys in _TOKEN_COUNTS.items()}
    if "input_tokens" in counts and "total_tokens" not in counts:
        found["input_tokens"] += sum(counts.get(key, 0) for key in _CACHED_TOKENS)
    return {name: count for name, count in found.items() if count is not None}


def _count(key: str, given: Any) -> int | None:
    """A data frame writes a count as 12.0, and protobuf as "12"."""
    if type(given) is int:
        return given
    is_whole = type(given) is float and given.is_integer()
    is_spelled = isinstance(given, str) and given.isdecimal() and len(given) < 16 and "token" in key.lower()
    return int(given) if is_whole or is_spelled else None


def total_usage(usages: Iterable[dict[str, int]]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for usage in filter(None, usages):
        total.update(usage)
    return dict(total)
