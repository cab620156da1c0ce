"""The values by which runs are grouped: a field, a period, a trait of the conversation or a metadata key."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from misstep.core import jsontext
from misstep.core.errors import StoreError, suggestion
from misstep.core.masking.keys import names_a_secret
from misstep.core.scope import Scope
from misstep.core.times import week_of
from misstep.core.trace import digest
from misstep.modes import Store, Summary

TRAITS = ("intent", "tool_path", "language", "hand_off")
_FIELDS: dict[str, Callable[[Summary], str | None]] = {
    "agent": lambda run: run.agent,
    "agent_id": lambda run: run.agent_id,
    "model": lambda run: run.model,
    "task": lambda run: run.task,
    "day": lambda run: run.time[:10],
    "week": lambda run: week_of(run.time[:10]),
    "month": lambda run: run.time[:7],
}
BUILT_IN = (*_FIELDS, "tag", *TRAITS)
_KEYS_LISTED = 12


def values_by(by: str, runs: Sequence[Summary], held: Store, scope: Scope) -> dict[int, list[str]]:
    """By each run's key. A run may have none, and several tags."""
    if by in _FIELDS:
        return {run.key: [value] for run in runs if (value := _FIELDS[by](run)) is not None}
    if by in TRAITS:
        return {key: [getattr(dimensions, by)] for key, dimensions in held.summaries.all_dimensions(scope).items()}
    if by != "tag":
        return _from_metadata(by.removeprefix("metadata."), held, scope)
    tags = defaultdict(list)
    for key, tag in held.summaries.tags(scope):
        tags[key].append(tag)
    return dict(tags)


def _from_metadata(path: str, held: Store, scope: Scope) -> dict[int, list[str]]:
    if names_a_secret(path):
        raise StoreError(f"{path} names a secret, and grouping by it would print its values.")
    found, known = {}, Counter[str]()
    for key, metadata in held.metadata(scope):
        fields = dict(_flattened(metadata))
        known.update(fields.keys())
        if (value := fields.get(path)) is not None:
            found[key] = [value if isinstance(value, str) else jsontext.dumps(value)]
    if not found and held.summaries.count(scope):
        keys = [*BUILT_IN, *(name for name, _ in known.most_common(_KEYS_LISTED))]
        hint = suggestion(path, [*BUILT_IN, *known], f"--by takes {', '.join(keys)}.")
        raise StoreError(f"no run in scope has the metadata key {path}. {hint}")
    # A value may be a secret that only its run gives away. One run with each value is read.
    shown = {value: held.masked_for(key, value) for value, key in {v: k for k, (v,) in found.items()}.items()}
    hidden = {value: f"{safe}~{digest(value)[:6]}" for value, safe in shown.items() if safe != value}
    return {key: [hidden.get(value, value)] for key, (value,) in found.items()}


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        yield from _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
