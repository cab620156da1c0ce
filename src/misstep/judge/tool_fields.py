"""The fields that an agent's tools really have, for a reader who is to write a rule about them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from misstep.core import jsontext
from misstep.core.masking.gate import mask
from misstep.core.masking.keys import names_a_secret
from misstep.core.masking.personal import names_a_personal_detail
from misstep.facts.calls.call import Call
from misstep.facts.view import Facts

_MOST_TOOLS = 60
_MOST_FIELDS = 45
_MOST_VALUES = 6
_MOST_KEYS_OF_A_RECORD = 80
_MOST_ITEMS = 200
_DEEPEST = 5
_LONGEST_VALUE = 60
_LONGEST_TEXT = 260
_TEXTS_SHOWN = 4
_FEWEST_TO_POINT_TO = 8


def describe_tools(runs: Iterable[Facts]) -> str:
    """A value is shown only if two runs have it, so no one run can put its words here."""
    calls: dict[tuple[bool, str], list[tuple[str, Call]]] = defaultdict(list)
    offered: list[tuple[str, str]] = []
    for facts in runs:
        offered += ((facts.trace.id, name) for name in facts.schemas)
        for call in (*facts.calls, *facts.user_calls):
            calls[call.by_user, call.name].append((facts.trace.id, call))
    commonest = sorted(sorted(calls, key=lambda key: -len(calls[key]))[:_MOST_TOOLS])
    # A record that several tools return is described once, from the tool that shows the most of them.
    described: dict[frozenset[str], str] = {}
    by_tool = {key: list(_tool(calls[key], described)) for key in sorted(commonest, key=lambda key: -len(calls[key]))}
    lines = [line for key in commonest for line in by_tool[key]]
    if hidden := len(calls) - len(commonest):
        lines.append(f"{hidden} rarer tools are left out.")
    # A step that the agent always skips shows in no call.
    if unused := [name for name in _shared(offered) if (False, name) not in calls]:
        lines.append(f"Offered and never called: {', '.join(name[:_LONGEST_VALUE] for name in unused[:_MOST_TOOLS])}")
    return "\n".join(lines) or "No run calls a tool."


def _tool(calls: Sequence[tuple[str, Call]], described: dict[frozenset[str], str]) -> Iterator[str]:
    first = calls[0][1]
    traits = ["in user_calls"] * first.by_user + ["a write"] * first.writes + [f"{len({r for r, _ in calls})} runs"]
    yield f"{first.name} ({', '.join(traits)})"
    results = [(run, call.result) for run, call in calls if call.result]
    fields = list(_fields("args", [(run, call.arguments) for run, call in calls if call.arguments], 0))
    returned = list(_fields("result", [(run, r.data) for run, r in results if r.data is not None and not r.error], 0))
    paths = frozenset(line.partition(": ")[0] for line in returned)
    known = next((each for each in described if len(paths & each) >= max(_FEWEST_TO_POINT_TO, 0.9 * len(each))), None)
    if known is None:
        described[paths] = first.name
    else:
        fields.append(f"result: the fields of {described[known]}'s result")
    fields += (line for line in returned if line.partition(": ")[0] not in (known or ()))
    shallowest = set(sorted(fields, key=lambda line: line.partition(": ")[0].count("."))[:_MOST_FIELDS])
    yield from (f"  {line}" for line in fields if line in shallowest)
    if len(fields) > _MOST_FIELDS:
        yield f"  and {len(fields) - _MOST_FIELDS} deeper fields"
    for label, is_error in (("text", False), ("error", True)):
        texts = [(run, r.text) for run, r in results if bool(r.error) == is_error and (is_error or r.data is None)]
        yield from (f"  {label}: {_shown(text, _LONGEST_TEXT)}" for text in _shared(texts)[:_TEXTS_SHOWN])


def _fields(path: str, seen: Sequence[tuple[str, Any]], depth: int) -> Iterator[str]:
    if depth > _DEEPEST:
        return
    if plain := [(run, value) for run, value in seen if not isinstance(value, dict | list)]:
        is_private = names_a_secret(path) or names_a_personal_detail(path.rpartition(".")[2])
        yield f"{path}: {'text' if is_private else _values(plain)}"
    if items := [(run, item) for run, value in seen if isinstance(value, list) for item in value[:_MOST_ITEMS]]:
        yield from _fields(f"{path}[]", items, depth + 1)
    by_key = defaultdict(list)
    for run, value in seen:
        for key, item in value.items() if isinstance(value, dict) else ():
            by_key[key].append((run, item))
    if _are_ids(list(by_key)):
        example = next(iter(_shared([(run, key) for key, each in by_key.items() for run, _ in each])), None)
        yield f"{path}: a map by id" + (f", such as {_shown(example, _LONGEST_VALUE)}" if example else "")
        yield from _fields(f"{path}[id]", [pair for each in by_key.values() for pair in each], depth + 1)
    else:
        for key, each in by_key.items():
            yield from _fields(f"{path}.{key[:_LONGEST_VALUE]}", each, depth + 1)


def _are_ids(keys: Sequence[str]) -> bool:
    numbered = sum(sum(map(str.isdigit, key)) > 2 for key in keys)
    return 2 * numbered > len(keys) or len(keys) > _MOST_KEYS_OF_A_RECORD


def _values(seen: Sequence[tuple[str, Any]]) -> str:
    shared = _shared(seen)
    if len({value for _, value in seen}) == len(shared) <= _MOST_VALUES:
        return " | ".join(_shown(value, _LONGEST_VALUE) for value in shared)
    if not shared:
        return "text" if isinstance(seen[0][1], str) else "a number"
    few = len(shared) <= _MOST_VALUES and len({value for _, value in seen}) <= 2 * _MOST_VALUES
    return f"such as {', '.join(_shown(value, _LONGEST_VALUE) for value in shared[: _MOST_VALUES if few else 1])}"


def _shared(seen: Sequence[tuple[str, Any]]) -> list[Any]:
    runs = Counter(value for _, value in dict.fromkeys(seen))
    return [value for value, count in runs.most_common() if count > 1]


def _shown(value: Any, longest: int) -> str:
    # Half a secret would not be recognised later.
    text = jsontext.dumps(mask(value) if isinstance(value, str) else value)
    return text if len(text) <= longest else f"{text[:longest]}…"
