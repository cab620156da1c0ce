"""Anthropic, and any server that speaks its Messages API."""

import os
from typing import Any

from misstep.core.chat import Reply, Request
from misstep.core.errors import ModelError, missing_extra
from misstep.llm.http import Concessions, checked_address, count_or_none, http_client, translated

_HOSTED = "https://api.anthropic.com"
_ENDINGS: dict[str | None, Any] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "refusal": "refused",
    "tool_use": "tool_call",
}
_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicBackend:
    provider = "anthropic"

    def __init__(self, model: str, base_url: str | None, timeout: float) -> None:
        # The SDK adds /v1 itself, where OpenAI's expects it in the address.
        self._url = (base_url or os.environ.get("ANTHROPIC_BASE_URL") or _HOSTED).rstrip("/").removesuffix("/v1")
        self.model, self.address, self.is_hosted = model, checked_address(self._url), self._url == _HOSTED
        self._timeout, self._concessions = timeout, Concessions()

    def connect(self) -> None:
        try:
            import anthropic
        except ImportError:
            raise missing_extra(f"anthropic:{self.model}", "anthropic") from None
        if not (key := os.environ.get("ANTHROPIC_API_KEY", "").strip()) and self.is_hosted:
            raise ModelError("ANTHROPIC_API_KEY is not set. With no key, use --model agent.")
        self._sdk = anthropic
        # With a key given, the SDK asks no other service for credentials.
        self._client = anthropic.Anthropic(
            api_key=key or "none",
            base_url=self._url,
            timeout=self._timeout,
            max_retries=0,
            open_telemetry=False,
            http_client=http_client(anthropic, self._url),
        )

    def send(self, request: Request) -> Reply:
        system, *turns = request.messages
        fields: dict[str, Any] = {"system": system["content"], "messages": turns, "max_tokens": request.max_output}
        optional = []
        if "schema" not in self._concessions.made():
            fields["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
            optional.append(("schema", ("output_config", "output format", "json_schema", "structured output")))
        with translated(self._sdk, self.address, self._concessions, optional):
            message = self._client.messages.create(model=self.model, **fields)
            return Reply(
                "".join(block.text for block in message.content if block.type == "text"),
                _ENDINGS.get(message.stop_reason, "complete"),
                sum(count_or_none(message.usage, name) or 0 for name in _INPUTS) or None,
                count_or_none(message.usage, "output_tokens"),
            )
