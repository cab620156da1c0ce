"""OpenAI, and any server that speaks its Chat Completions API."""

from typing import Any

from misstep.llm.chat import Ending, Reply, Request, Turn
from misstep.llm.histories import for_openai, functions_in
from misstep.llm.served import OptionalParts, ServedBackend, count_or_none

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

    def act(self, turn: Turn) -> dict[str, Any]:
        fields, optional = self._sampling(turn.max_output, turn.temperature)
        if functions := functions_in(turn.tools):
            fields["tools"] = [{"type": "function", "function": each} for each in functions]
        with self._plain_failures(optional):
            choice = self._client.chat.completions.create(messages=for_openai(turn.messages), **fields).choices[0]
            calls = [call.model_dump() for call in choice.message.tool_calls or ()]
            text = choice.message.content or choice.message.refusal
        self._require_a_move(bool(text or calls), is_cut_off=choice.finish_reason == "length")
        return {"content": text, "tool_calls": calls}

    def _sampling(self, max_output: int, temperature: float) -> tuple[dict[str, Any], dict[str, tuple[str, ...]]]:
        fields: dict[str, Any] = {"model": self.model}
        optional: dict[str, tuple[str, ...]] = {}
        # Some local servers ignore the newer name, and would then write without limit.
        if self.is_hosted or "max_tokens" in self._refused:
            fields["max_completion_tokens"] = max_output
        else:
            fields["max_tokens"], optional["max_tokens"] = max_output, ("max_completion_tokens",)
        if "temperature" not in self._refused:
            fields["temperature"], optional["temperature"] = temperature, ("temperature",)
        return fields, optional

    def _fields(self, request: Request) -> tuple[dict[str, Any], OptionalParts]:
        fields, optional = self._sampling(request.max_output, 0)
        fields["messages"] = request.messages
        if "schema" not in self._refused:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            fields["response_format"], optional["schema"] = (
                {"type": "json_schema", "json_schema": schema},
                _FORMAT_WORDS,
            )
        elif "json" not in self._refused:
            fields["response_format"], optional["json"] = {"type": "json_object"}, _FORMAT_WORDS
        return fields, optional
