"""Cases in the shapes that other evaluation tools take."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any
from urllib.parse import quote

import msgspec

from misstep.cases.case import Case
from misstep.cases.replaying.played import as_chat
from misstep.core import jsontext
from misstep.formats import read_messages
from misstep.llm import for_openai, functions_in

Fields = dict[str, Any]

CASES = "misstep-cases.jsonl"
"""The copy that an exported folder grades by. It also tells such a folder from any other."""
PROMPTFOO_CONFIG = "promptfooconfig.yaml"


def for_braintrust(cases: Sequence[Case]) -> str:
    return jsontext.dump_lines(map(braintrust_row, cases))


def braintrust_row(case: Case) -> Fields:
    return {
        "id": case.id,
        "input": _request(case),
        "expected": msgspec.to_builtins(case.expected),
        # A scorer is given a row's metadata, but not its id.
        "metadata": {"case": case.id} | msgspec.to_builtins(case.metadata),
        "tags": ["misstep", case.metadata.mode, *["judged"] * case.is_judged],
    }


def for_inspect(cases: Sequence[Case]) -> dict[str, str]:
    """The text of each file, by name."""
    return {
        CASES: jsontext.dump_lines(cases),
        "dataset.jsonl": jsontext.dump_lines(map(_sample, cases)),
        "task.py": _template("task.py"),
    }


def for_promptfoo(cases: Sequence[Case]) -> dict[str, str]:
    """The text of each file, by name. No text of a case is in a file that promptfoo itself reads."""
    tests = [
        {
            "description": _inert(case.id),
            "vars": {"case": _inert(case.id)},
            "metadata": {"mode": _inert(case.metadata.mode)},
        }
        for case in cases
    ]
    return {
        CASES: jsontext.dump_lines(cases),
        "requests.json": jsontext.dump_lines([{_inert(case.id): _request(case) for case in cases}]),
        "tests.json": f"{msgspec.json.format(jsontext.dumps(tests))}\n",
        **{name: _template(name) for name in (PROMPTFOO_CONFIG, "prompt.py", "assertion.py")},
    }


def _request(case: Case) -> Fields:
    tools = [{"type": "function", "function": each} for each in functions_in(case.input.tools)]
    # OpenAI's API refuses an empty list of tools.
    return {"messages": _history(case)} | ({"tools": tools} if tools else {})


def _history(case: Case) -> list[Fields]:
    # A case that was written by hand may be in any dialect.
    return for_openai([as_chat(message) for message in read_messages(case.input.messages)])


def _sample(case: Case) -> Fields:
    messages, called = _history(case), dict[str, str]()
    for message in messages:
        if calls := message.get("tool_calls"):
            message["tool_calls"] = [_inspect_call(call) for call in calls]
            called |= {call["id"]: call["function"]["name"] for call in calls}
        elif message["role"] == "tool":
            message["function"] = called[message["tool_call_id"]]
    about = {"mode": case.metadata.mode, "title": case.metadata.title, "tools": functions_in(case.input.tools)}
    return {"id": case.id, "input": messages, "target": str(case.expected), "metadata": about}


def _inspect_call(call: Fields) -> Fields:
    written = call["function"]["arguments"]
    named = {"id": call["id"], "function": call["function"]["name"]}
    if isinstance(arguments := jsontext.loads_or_none(written), dict):
        return named | {"arguments": arguments}
    return named | {"arguments": {}, "parse_error": f"The arguments are not a JSON object: {written}"}


def _inert(name: str) -> str:
    """With no brace or colon, so that it is neither a template nor a reference to a file."""
    return quote(name, safe="")


def _template(name: str) -> str:
    return (files(__name__) / f"{name}.txt").read_text(encoding="utf-8")
