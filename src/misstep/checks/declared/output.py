"""`output.schema` and `output.required_fields`."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import jsonschema_rs

from misstep.checks.registry import check
from misstep.checks.schemas import compile_schema, first_violation
from misstep.core import jsontext
from misstep.core.errors import SettingsError
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.core.settings import Settings
from misstep.facts.view import Facts

_FENCED_JSON = re.compile(r"```(?:json)?[^\S\n]*\n(.*?)```", re.DOTALL)


class _Answer(NamedTuple):
    step: int
    text: str
    data: Any


def answer_validator(settings: Settings) -> jsonschema_rs.Validator | None:
    schema = settings.output.schema
    if isinstance(schema, str):
        raise SettingsError("output.schema is a path only in a settings file. Pass the schema itself.")
    try:
        return None if schema is None else compile_schema(schema)
    except ValueError as error:
        raise SettingsError(f"output.schema is not a JSON Schema that can be used: {error}") from None


def _answer(facts: Facts) -> _Answer | None:
    if facts.trace.open:
        return None
    if facts.calls and (last := facts.calls[-1]).role.purpose == "finish" and last.arguments:
        return _Answer(last.step, last.written, last.arguments)
    if reply := facts.final_reply:
        fenced = _FENCED_JSON.search(reply.text)
        return _Answer(reply.step, facts.text(reply.step), jsontext.loads_or_none(fenced[1] if fenced else reply.text))
    return None


@check(
    Kind(
        name="answer_breaks_schema",
        pattern="broken_answer",
        weight=0.95,
        slug="answer-breaks-schema",
        title="The answer breaks the declared schema",
        definition="The final answer is not JSON, or does not fit `output.schema`.",
        fix="Give the schema to the model as its structured output format. Validate the answer, and send any error "
        "back once.",
        test="Replay the steps before the answer, and assert that it fits the schema.",
        symptom=True,
    )
)
def answer_breaks_schema(facts: Facts) -> Iterator[Hit]:
    if (validator := answer_validator(facts.settings)) and (answer := _answer(facts)):
        violation = (
            "it is not a JSON object or array" if answer.data is None else first_violation(validator, answer.data)
        )
        if violation:
            yield Hit(answer.step, excerpt(answer.text), f"The answer breaks output.schema: {violation}")


@check(
    Kind(
        name="required_field_missing",
        pattern="broken_answer",
        weight=0.9,
        slug="answer-lacks-{detail}",
        title="The answer lacks {detail}",
        definition="The final answer has no value for {detail}, which `output.required_fields` names.",
        fix='Add to the system prompt: "Every final answer has a value for {detail}."',
        test="Replay the steps before the answer, and assert that it has {detail}.",
        symptom=True,
    )
)
def required_field_missing(facts: Facts) -> Iterator[Hit]:
    fields = facts.settings.output.required_fields
    if fields and (answer := _answer(facts)) and (missing := [field for field in fields if not _has(answer, field)]):
        explanation = f"The answer has no value for {', '.join(missing)}."
        yield Hit(answer.step, excerpt(answer.text), explanation, detail=missing[0], impact="partial")


def _has(answer: _Answer, field: str) -> bool:
    if answer.data is None:
        label = "[ _-]?".join(map(re.escape, re.split(r"[ _.-]", field)))
        return bool(re.search(rf"(?i)\b{label}\W{{0,3}}[:=][ \t*]*\S", answer.text))
    value = answer.data
    for key in field.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value not in (None, "")
