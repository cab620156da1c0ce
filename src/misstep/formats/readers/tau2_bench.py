"""Result files of tau2-bench: one object with `info`, `tasks` and `simulations`."""

from collections.abc import Iterator
from typing import Any

from misstep.core.errors import InputError
from misstep.core.times import read_stamp
from misstep.core.trace import Message, Trace
from misstep.formats.dialects import read_messages, read_tools
from misstep.formats.fields import as_number, as_text, first, reward_outcome, section
from misstep.formats.reader import Found, Reader
from misstep.formats.record import Record

_KEPT = ("trial", "seed", "duration", "agent_cost", "reward_info")
_BOOKKEEPING = ("raw_data", "turn_idx", "requestor", "cost")


class Tau2BenchReader(Reader):
    name = "tau2-bench"

    @staticmethod
    def recognises(value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        return isinstance(value.get("simulations"), list) or {"task_id", "reward_info", "messages"} <= value.keys()

    def read(self, record: Record) -> Iterator[Found]:
        results = record.value
        listed = results["tasks"] if isinstance(results.get("tasks"), list) else []
        tasks = {str(task.get("id")): task for task in listed if isinstance(task, dict)}
        for number, simulation in enumerate(results.get("simulations", [results]), 1):
            try:
                if not isinstance(simulation, dict):
                    raise InputError("it is not an object")
                task = tasks.get(str(simulation.get("task_id")), {})
                yield Found(_read_simulation(simulation, task, section(results, "info")), record.line)
            except InputError as error:
                self.warn(record.line, f"simulation {number}: {error}")


def _read_simulation(simulation: dict[str, Any], task: dict[str, Any], info: dict[str, Any]) -> Trace:
    environment, agent = section(info, "environment_info"), section(info, "agent_info")
    messages = read_messages(_as_chat(simulation.get("messages")))
    # The policy is the agent's system prompt, but the file keeps it once for all its runs.
    if (policy := as_text(simulation.get("policy") or environment.get("policy"))) and not _has_system(messages):
        messages.insert(0, Message("system", policy))
    reward = as_number(section(simulation, "reward_info").get("reward"))
    return Trace(
        id=as_text(simulation.get("id")) or "",
        task="/".join(
            str(part) for part in (environment.get("domain_name"), simulation.get("task_id")) if part is not None
        ),
        agent=as_text(agent.get("implementation")),
        model=as_text(agent.get("llm")),
        outcome=reward_outcome(reward),
        goal=_goal(task),
        expected={key: value for key, value in section(task, "evaluation_criteria").items() if value} or None,
        scores={} if reward is None else {"reward": reward},
        sampler=section(agent, "llm_args"),
        started_at=read_stamp(first(simulation, "start_time", "timestamp")),
        stop_reason=as_text(simulation.get("termination_reason")),
        tools=read_tools(environment.get("tool_defs")),
        metadata={key: simulation[key] for key in _KEPT if simulation.get(key) is not None},
        messages=messages,
    )


def _has_system(messages: list[Message]) -> bool:
    return bool(messages) and messages[0].role == "system"


def _as_chat(messages: Any) -> Any:
    if not isinstance(messages, list):
        return messages
    batches = (section({"m": message}, "m").get("tool_messages") or [message] for message in messages)
    return [_chat_message(message) for batch in batches for message in batch]


def _chat_message(message: Any) -> Any:
    if not isinstance(message, dict):
        return message
    chat = {key: value for key, value in message.items() if key not in _BOOKKEEPING}
    if chat.get("role") == "tool" and "id" in chat:
        chat["tool_call_id"] = chat.pop("id")
    return chat | {"finish_reason": section(message, "raw_data").get("finish_reason")}


def _goal(task: dict[str, Any]) -> str | None:
    instructions = section(task, "user_scenario").get("instructions")
    if isinstance(instructions, dict):
        parts = (instructions.get(key) for key in ("reason_for_call", "known_info", "task_instructions"))
        instructions = "\n\n".join(str(part) for part in parts if part)
    return as_text(instructions or task.get("ticket"))
