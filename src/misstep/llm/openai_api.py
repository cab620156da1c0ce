"""OpenAI, and any server that speaks its Chat Completions API."""

import os
from typing import Any

from misstep.core.chat import Reply, Request
from misstep.core.errors import ModelError, missing_extra
from misstep.llm.http import Concessions, checked_address, count_or_none, http_client, translated

_HOSTED = "https://api.openai.com/v1"
_FORMAT_WORDS = ("response_format", "json_schema", "json_object", "structured output", "grammar")


class OpenAIBackend:
    provider = "openai"

    def __init__(self, model: str, base_url: str | None, timeout: float) -> None:
        self._url = (base_url or os.environ.get("OPENAI_BASE_URL") or _HOSTED).rstrip("/")
        self._url = self._url.removesuffix("/chat/completions")
        self.model, self.address, self.is_hosted = model, checked_address(self._url), self._url == _HOSTED
        self._timeout, self._concessions = timeout, Concessions()

    def connect(self) -> None:
        try:
            import openai
        except ImportError:
            raise missing_extra(f"openai:{self.model}", "openai") from None
        if not (key := os.environ.get("OPENAI_API_KEY", "").strip()) and self.is_hosted:
            raise ModelError(
                "OPENAI_API_KEY is not set. With no key, use --base-url for a local server, or --model agent."
            )
        self._sdk = openai
        self._client = openai.OpenAI(
            api_key=key or "none",
            base_url=self._url,
            timeout=self._timeout,
            max_retries=0,
            http_client=http_client(openai, self._url),
        )

    def send(self, request: Request) -> Reply:
        fields, optional = self._fields(request)
        with translated(self._sdk, self.address, self._concessions, optional):
            completion = self._client.chat.completions.create(**fields)
            choice, usage = completion.choices[0], completion.usage
            message = choice.message
            ending: Any = {"length": "cut_off", "content_filter": "refused"}.get(choice.finish_reason, "complete")
            return Reply(
                message.content if isinstance(message.content, str) else "",
                "refused" if message.refusal else "tool_call" if message.tool_calls else ending,
                count_or_none(usage, "prompt_tokens"),
                count_or_none(usage, "completion_tokens"),
            )

    def _fields(self, request: Request) -> tuple[dict[str, Any], list[tuple[str, tuple[str, ...]]]]:
        refused = self._concessions.made()
        fields: dict[str, Any] = {"model": self.model, "messages": request.messages}
        optional: list[tuple[str, tuple[str, ...]]] = []
        # Some local servers ignore the newer name, and would then write without limit.
        if self.is_hosted or "max_tokens" in refused:
            fields["max_completion_tokens"] = request.max_output
        else:
            fields["max_tokens"] = request.max_output
            optional.append(("max_tokens", ("max_completion_tokens",)))
        if "temperature" not in refused:
            fields["temperature"] = 0
            optional.append(("temperature", ("temperature",)))
        if "schema" not in refused:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
            optional.append(("schema", _FORMAT_WORDS))
        elif "json" not in refused:
            fields["response_format"] = {"type": "json_object"}
            optional.append(("json", _FORMAT_WORDS))
        return fields, optional
