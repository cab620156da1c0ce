"""Tool definitions in any provider's shape, to OpenAI's."""

from typing import Any

from misstep.core import jsontext
from misstep.formats.fields import first, section

_SCHEMA_KEYS = (
    "parameters",
    "input_schema",
    "inputSchema",
    "parameters_json_schema",
    "parametersJsonSchema",
    "params_json_schema",
)


def read_tools(tools: Any) -> list[dict[str, Any]]:
    if isinstance(tools, str):
        tools = jsontext.loads_or_none(tools)
    if isinstance(tools, dict):
        tools = [{"name": name} | tool for name, tool in tools.items() if isinstance(tool, dict)]
    found = []
    for tool in tools if isinstance(tools, list) else ():
        tool = jsontext.loads_or_none(tool) or {"name": tool} if isinstance(tool, str) else tool
        if isinstance(tool, dict):
            declared = first(tool, "functionDeclarations", "function_declarations")
            found += [_read_tool(tool)] if declared is None else read_tools(_lower_case_types(declared))
    return found


def _read_tool(tool: dict[str, Any]) -> dict[str, Any]:
    if isinstance(tool.get("function"), dict):
        return tool
    tool = section(tool, "custom") or section(tool, "toolSpec") or tool
    function = {key: value for key, value in tool.items() if key not in (*_SCHEMA_KEYS, "type")}
    function.setdefault("name", str(tool.get("type") or next(iter(tool), "")))
    if (schema := first(tool, *_SCHEMA_KEYS)) is not None:
        # Bedrock wraps it once more.
        schema = schema["json"] if section(schema).keys() == {"json"} else schema
        function["parameters"] = jsontext.loads_or_none(schema) if isinstance(schema, str) else schema
    return {"type": "function", "function": function}


def _lower_case_types(schema: Any) -> Any:
    """Gemini writes `OBJECT` and `STRING`, which JSON Schema does not know."""
    if isinstance(schema, list):
        return [_lower_case_types(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: item for key, item in schema.items() if item is not None}
    return {
        key: item.lower() if key == "type" and isinstance(item, str) else _lower_case_types(item)
        for key, item in kept.items()
    }
