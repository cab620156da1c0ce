"""Anthropic, and any server that speaks its Messages API."""

from typing import Any

from misstep.llm.chat import Ending, Reply, Request, Turn
from misstep.llm.histories import for_anthropic, functions_in
from misstep.llm.served import ServedBackend, count_or_none

_FORMAT_WORDS = ("output_config", "output format", "schema", "structured output", "grammar")
_ENDINGS: dict[str, Ending] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "refusal": "refused",
    "tool_use": "tool_call",
}
_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicBackend(ServedBackend):
    provider, hosted_at, needless_suffix = "anthropic", "https://api.anthropic.com", "/v1"

    def connect(self) -> None:
        options = self._client_options()
        self._client = self._sdk.Anthropic(**options, open_telemetry=False)

    def send(self, request: Request) -> Reply:
        system, *turns = request.messages
        fields: dict[str, Any] = {"system": system["content"], "messages": turns, "max_tokens": request.max_output}
        if "schema" not in self._refused:
            fields["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
        with self._plain_failures({"schema": _FORMAT_WORDS} if "output_config" in fields else {}):
            message = self._client.messages.create(model=self.model, **fields)
            return Reply(
                "".join(block.text for block in message.content if block.type == "text"),
                _ENDINGS.get(message.stop_reason, "complete"),
                sum(count_or_none(message.usage, name) or 0 for name in _INPUTS) or None,
                count_or_none(message.usage, "output_tokens"),
            )

    def act(self, turn: Turn) -> dict[str, Any]:
        system, turns = for_anthropic(turn.messages)
        fields: dict[str, Any] = {"messages": turns, "max_tokens": turn.max_output} | (
            {"system": system} if system else {}
        )
        if functions := functions_in(turn.tools):
            fields["tools"] = [{"input_schema": each.pop("parameters"), **each} for each in functions]
        # The SDK has dropped the argument, but older models and other servers still take it.
        if "temperature" not in self._refused:
            fields["extra_body"] = {"temperature": turn.temperature}
        with self._plain_failures({"temperature": ("temperature",)} if "extra_body" in fields else {}):
            message = self._client.messages.create(model=self.model, **fields)
            blocks = [block.model_dump() for block in message.content if block.type in ("text", "tool_use")]
        has_moved = any(block["type"] == "tool_use" or block["text"] for block in blocks)
        self._require_a_move(has_moved, is_cut_off=message.stop_reason == "max_tokens")
        return {"content": blocks}
