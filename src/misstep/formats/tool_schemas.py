"""Tool definitions in any provider's shape, to OpenAI's."""

from typing import Any

from misstep.core import jsontext
from misstep.formats.fields import first

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")


def read_tools(tools: Any) -> list[dict[str, Any]]:
    if isinstance(tools, str):
        tools = jsontext.loads_or_none(tools)
    if isinstance(tools, dict):
        tools = [{"name": name} | tool for name, tool in tools.items() if isinstance(tool, dict)]
    return [_read_tool(tool) for tool in tools if isinstance(tool, str | dict)] if isinstance(tools, list) else []


def _read_tool(tool: str | dict[str, Any]) -> dict[str, Any]:
    if isinstance(tool, str):
        return {"type": "function", "function": {"name": tool}}
    if isinstance(tool.get("function"), dict):
        return tool
    if isinstance(tool.get("custom"), dict):
        tool = tool["custom"]
    function = {key: value for key, value in tool.items() if key not in (*_SCHEMA_KEYS, "type")}
    function.setdefault("name", str(tool.get("type", "")))
    if (schema := first(tool, *_SCHEMA_KEYS)) is not None:
        function["parameters"] = schema
    return {"type": "function", "function": function}
