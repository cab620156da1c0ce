"""OpenAI, and any server that speaks its Chat Completions API."""

from typing import Any

from misstep.core.chat import Ending, Reply, Request
from misstep.llm.served import Dispensable, ServedBackend, count_or_none

_FORMAT_WORDS = ("response_format", "json_schema", "json_object", "structured output", "grammar")
_ENDINGS: dict[str, Ending] = {"length": "cut_off", "content_filter": "refused"}


class OpenAIBackend(ServedBackend):
    provider, hosted_at, needless_suffix = "openai", "https://api.openai.com/v1", "/chat/completions"

    def connect(self) -> None:
        options = self._client_options()
        self._client = self._sdk.OpenAI(**options)

    def send(self, request: Request) -> Reply:
        fields, optional = self._fields(request)
        with self._plain_failures(optional):
            completion = self._client.chat.completions.create(**fields)
            choice, usage = completion.choices[0], completion.usage
            message, ending = choice.message, _ENDINGS.get(choice.finish_reason, "complete")
            return Reply(
                message.content if isinstance(message.content, str) else "",
                "refused" if message.refusal else "tool_call" if message.tool_calls else ending,
                count_or_none(usage, "prompt_tokens"),
                count_or_none(usage, "completion_tokens"),
            )

    def _fields(self, request: Request) -> tuple[dict[str, Any], Dispensable]:
        fields: dict[str, Any] = {"model": self.model, "messages": request.messages}
        optional: dict[str, tuple[str, ...]] = {}
        # Some local servers ignore the newer name, and would then write without limit.
        if self.is_hosted or "max_tokens" in self._refused:
            fields["max_completion_tokens"] = request.max_output
        else:
            fields["max_tokens"], optional["max_tokens"] = request.max_output, ("max_completion_tokens",)
        if "temperature" not in self._refused:
            fields["temperature"], optional["temperature"] = 0, ("temperature",)
        if "schema" not in self._refused:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            fields["response_format"], optional["schema"] = (
                {"type": "json_schema", "json_schema": schema},
                _FORMAT_WORDS,
            )
        elif "json" not in self._refused:
            fields["response_format"], optional["json"] = {"type": "json_object"}, _FORMAT_WORDS
        return fields, optional
