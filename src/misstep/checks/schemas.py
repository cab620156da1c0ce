"""JSON Schema validation that never leaves the machine."""

from functools import lru_cache
from typing import Any, NoReturn

import jsonschema_rs
import msgspec

from misstep.core.quotes import excerpt


def compile_schema(schema: dict[str, Any]) -> jsonschema_rs.Validator:
    """Raises ValueError if it is not a schema, or refers to one elsewhere."""
    return _compile(msgspec.json.encode(schema))


def validator_for(schema: Any) -> jsonschema_rs.Validator | None:
    """A schema found in a trace may be anything, and one that cannot be used is the same as none."""
    try:
        return compile_schema(schema) if isinstance(schema, dict) and schema else None
    except ValueError:
        return None


def first_violation(validator: jsonschema_rs.Validator, value: Any) -> str | None:
    error = None if validator.is_valid(value) else next(iter(validator.iter_errors(value)), None)
    if error is None:
        return None
    place = ".".join(map(str, error.instance_path))
    return f"{place}: " * bool(place) + excerpt(error.message, limit=160)


@lru_cache(maxsize=1024)
def _compile(schema: bytes) -> jsonschema_rs.Validator:
    try:
        # Left to itself the library fetches a `$ref` from the network or the disk.
        return jsonschema_rs.validator_for(msgspec.json.decode(schema), retriever=_refuse, validate_formats=False)
    except (jsonschema_rs.ReferencingError, jsonschema_rs.ValidationError) as error:
        raise ValueError(str(error).split("\n", 1)[0]) from None


def _refuse(uri: str) -> NoReturn:
    raise ValueError(f"{uri} is outside the schema, and is not fetched")
