"""One object with `info`, `tasks` and `simulations`, or a folder with each simulation in a file of its own."""

import posixpath
from collections.abc import Iterator
from typing import Any

from misstep.core.errors import InputError
from misstep.core.times import read_stamp
from misstep.core.trace import Message, Trace
from misstep.formats.dialects.messages import read_messages
from misstep.formats.dialects.tool_schemas import read_tools
from misstep.formats.fields import as_number, as_text, first, first_section, reward_outcome, section
from misstep.formats.files import beside
from misstep.formats.reader import Context, Found, Reader
from misstep.formats.readers.tau2_bench.ticks import messages_in
from misstep.formats.record import Record

_KEPT = ("trial", "seed", "duration", "agent_cost", "reward_info")
_BOOKKEEPING = ("raw_data", "turn_idx", "requestor", "cost")


class Tau2BenchReader(Reader):
    name = "tau2-bench"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._beside: tuple[str, dict[str, Any]] = ("", {})

    @staticmethod
    def recognises(value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        is_simulation = {"task_id", "reward_info"} <= value.keys() and not value.keys().isdisjoint(
            ("messages", "ticks")
        )
        return isinstance(value.get("simulations"), list) or is_simulation or _is_index(value)

    def read(self, record: Record) -> Iterator[Found]:
        results = record.value
        if _is_index(results):
            if not self.context.files.under(beside(self.context.file, "simulations")):
                raise InputError("its runs are in the `simulations` folder beside it. Give the folder that holds both.")
            return
        if "simulations" not in results:
            results = self._results_of_folder() | {"simulations": [results]}
        listed = results["tasks"] if isinstance(results.get("tasks"), list) else []
        tasks = {str(task.get("id")): task for task in listed if isinstance(task, dict)}
        for number, simulation in enumerate(results["simulations"], 1):
            try:
                if not isinstance(simulation, dict):
                    raise InputError("it is not an object")
                task = tasks.get(str(simulation.get("task_id")), {})
                yield Found(_read_simulation(simulation, task, section(results, "info")), record.line)
            except InputError as error:
                self.warn(record.line, f"simulation {number}: {error}")

    def _results_of_folder(self) -> dict[str, Any]:
        name = beside(self.context.file, "../results.json")
        if name != self._beside[0]:
            is_in_folder = posixpath.basename(posixpath.dirname(self.context.file)) == "simulations"
            self._beside = name, first_section(self.context.files.load(name)) if is_in_folder else {}
        return self._beside[1]


def _is_index(value: dict[str, Any]) -> bool:
    return value.keys() >= {"info", "tasks", "simulation_index"} and not value.get("simulations")


def _read_simulation(simulation: dict[str, Any], task: dict[str, Any], info: dict[str, Any]) -> Trace:
    environment, agent = section(info, "environment_info"), section(info, "agent_info")
    listed = simulation.get("messages")
    if listed is None and "ticks" in simulation:
        listed = messages_in(simulation["ticks"] or [])
    messages = read_messages(_as_chat(listed))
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
    batches = (section(message).get("tool_messages") or [message] for message in messages)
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
