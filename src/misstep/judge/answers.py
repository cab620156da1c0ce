"""The forms that readers fill in, as a schema for a server, as words for a prompt, and back from text."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from misstep.core import jsontext
from misstep.core.taxonomy import Impact, crosswalk

A = TypeVar("A")

# These need runs at other settings or versions, which one reader of one run does not have.
_NOT_BY_READING = ("beyond_the_model", "unlucky_sample", "departure", "bad_version")
PATTERNS = [name for name in crosswalk() if name not in _NOT_BY_READING]

_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_MOST_OPENINGS = 20
_LONGEST_ENUM_SHOWN = 8


def about(text: str) -> Meta:
    return Meta(description=text)


Step = Annotated[int | None, about("the number of the step")]
QUOTE = "5 to 25 unbroken words copied from that step"
Quote = Annotated[str | None, about(QUOTE)]
Pattern = Annotated[str, Meta(description="from the list of patterns", extra_json_schema={"enum": PATTERNS})]
Harm = Annotated[Impact, about("what it does downstream")]
Fix = Annotated[str, about("the one change to the prompt, the tools or the harness most likely to prevent it")]


class Unreadable(Exception):
    """Its text is for the reader."""


def parsed(text: str, form: type[A]) -> A:
    """From JSON, also where a model wraps it in prose or a code fence."""
    text = _THINKING.sub("", text)
    problem = "The answer must be one JSON object."
    position = 0
    for attempt in range(_MOST_OPENINGS):
        if (position := text.find("{", position)) < 0:
            break
        try:
            value, position = jsontext.LENIENT.raw_decode(text, position)
            return msgspec.convert(jsontext.storable(value), form, strict=False)
        except msgspec.ValidationError as error:
            problem = problem if attempt else f"The answer does not fit its form: {str(error).replace('`$.', '`')}."
        except (ValueError, RecursionError) as error:
            problem = problem if attempt else f"The answer is not valid JSON: {error}."
            position += 1
    raise Unreadable(problem)


def schema_of(form: type) -> dict[str, Any]:
    """In the subset that every provider's structured output takes: no references, and every field required."""
    whole = msgspec.json.schema(form)

    def plain(part: Any) -> Any:
        if isinstance(part, list):
            return list(map(plain, part))
        if not isinstance(part, dict):
            return part
        if "$ref" in part:
            return plain(whole["$defs"][part["$ref"].rpartition("/")[2]])
        if "properties" in part:
            fields = {name: plain(field) for name, field in part["properties"].items()}
            return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        kept = {key: plain(value) for key, value in part.items() if key != "default"}
        return kept | {"type": "string"} if "enum" in kept else kept

    schema: dict[str, Any] = plain(whole)
    return schema


def described(form: type) -> str:
    return "\n".join(_fields(schema_of(form), ""))


def _fields(schema: dict[str, Any], indent: str) -> Iterator[str]:
    for name, field in schema["properties"].items():
        options = field.get("anyOf", [field])
        yield f"{indent}- {name} ({' or '.join(map(_kind, options))}): {field.get('description', '')}"
        for inner in (option.get("items", option) for option in options):
            if "properties" in inner:
                yield from _fields(inner, f"{indent}  ")


def _kind(schema: dict[str, Any]) -> str:
    if 0 < len(schema.get("enum", ())) <= _LONGEST_ENUM_SHOWN:
        return ", ".join(f'"{value}"' for value in schema["enum"])
    return f"list of {schema['items']['type']}s" if schema["type"] == "array" else str(schema["type"])
