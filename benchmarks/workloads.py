"""Large inputs, made by varying real runs so that no two share a message other than the system prompt."""

import json
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count, cycle, islice
from pathlib import Path
from zlib import crc32

from labelled import Record, records, with_outcomes

from misstep.demo.runner import record_runs

# Ids, amounts and other numbers, but not years, dates or times, which would stop being valid.
_VALUE = re.compile(r"(?<![\d:-])(?!20\d\d)\d{3,}(?![\d:])|(?<=[A-Z])\d+|\d+(?=[A-Z]{2})")
_SENTENCE_END = re.compile(r"(?<=[a-z])(?=[.!?](?:\s|$))")
_COPIES_OF_A_TASK = 2


def varied(run: Record, copy: int, task: int) -> Record:
    """The copies of one task share their values, as siblings do. Each has words of its own in every sentence."""

    def revalued(text: str) -> str:
        def other(found: re.Match[str]) -> str:
            digits = len(found[0])
            return str(10 ** (digits - 1) + crc32(f"{task} {found[0]}".encode()) * 7919 % (9 * 10 ** (digits - 1)))

        return _VALUE.sub(other, text)

    word = "".join(random.Random(f"{run['id']} {copy}").choices("bcdfghklmnprstvz", k=6))
    messages = []
    for message in run["messages"]:
        text, changed = message.get("content"), {}
        if message["role"] == "tool" and isinstance(text, str) and text:
            text = revalued(text)
            changed["content"] = f'{{"node": "{word}", {text[1:]}' if text.startswith('{"') else text + " " * (copy % 7)
            changed["content"] = _SENTENCE_END.sub(f" {word}", changed["content"])
        elif message["role"] != "system" and isinstance(text, str):
            changed["content"] = _SENTENCE_END.sub(f" {word}", revalued(text))
        if calls := message.get("tool_calls"):
            changed["tool_calls"] = [
                call | {"function": call["function"] | {"arguments": revalued(call["function"]["arguments"])}}
                for call in calls
            ]
        messages.append(message | changed)
    return run | {"id": f"{run['id']}-{copy}", "task": f"{run['task']}-{task}", "messages": messages}


def _copies(originals: list[Record], first: int) -> Iterator[Record]:
    for copy in count(first):
        for run in random.Random(copy).sample(originals, len(originals)):
            yield varied(run, copy, copy // _COPIES_OF_A_TASK)


def like_real(runs: int, *, graded: bool = False, first: int = 0) -> Iterator[Record]:
    """tau2 and dojo, in the proportion in which they come."""
    sets = (with_outcomes(name, records(name)) if graded else records(name) for name in ("tau2", "dojo"))
    return islice(_copies([run for each in sets for run in each], first), runs)


def short(runs: int) -> Iterator[Record]:
    """The example agent's, of four to ten steps."""
    return islice(_copies([run | {"tools": []} for run in record_runs()], 0), runs)


def siblings(runs: int) -> Iterator[Record]:
    """Of the dojo task that has the most."""
    originals = with_outcomes("dojo", records("dojo"))
    task = Counter(run["task"] for run in originals).most_common(1)[0][0]
    own = cycle(run for run in originals if run["task"] == task)
    return (varied(next(own), copy, 0) for copy in range(runs))


def long_run(steps: int) -> list[Record]:
    """One conversation after another, as in a session that is never ended."""
    later = (message for run in like_real(steps) for message in run["messages"] if message["role"] != "system")
    return [{"id": "long", "messages": list(islice(later, steps))}]


def large_result(size: int) -> list[Record]:
    """A run whose last result is a list of other runs' results."""
    run = next(like_real(1))
    results = (
        m["content"] for other in like_real(size) for m in other["messages"] if m["role"] == "tool" and m["content"]
    )
    items, total = [], 0
    while total < size:
        items.append({"text": next(results)})
        total += len(items[-1]["text"])
    next(message for message in reversed(run["messages"]) if message["role"] == "tool")["content"] = json.dumps(items)
    return [run]


def write(file: Path, runs: Iterable[Record]) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(run) + "\n" for run in runs)
    return file
