"""Result files of tau-bench: an array of runs, each with its task, reward and `traj`."""

import re
from collections.abc import Iterator
from typing import Any

from misstep.core.trace import Message, Trace
from misstep.formats.dialects.messages import read_messages
from misstep.formats.fields import as_number, as_text, reward_outcome, section
from misstep.formats.reader import Found, Reader
from misstep.formats.record import Record

_POLICY_HEADING = re.compile(r"#\s*(\w+) agent policy", re.IGNORECASE)


class TauBenchReader(Reader):
    name = "tau-bench"

    @staticmethod
    def recognises(value: Any) -> bool:
        return isinstance(value, dict) and {"task_id", "reward", "traj"} <= value.keys()

    def read(self, record: Record) -> Iterator[Found]:
        run = record.value
        info, task = section(run, "info"), section(run, "info", "task")
        messages = read_messages(run["traj"])
        name = f"{_domain(messages)}{run['task_id']}"
        reward = as_number(run["reward"])
        trace = Trace(
            id=f"{name}/{run.get('trial', 0)}",
            task=name,
            model=as_text(run.get("model")),
            outcome=reward_outcome(reward),
            goal=as_text(task.get("instruction")),
            expected={key: task[key] for key in ("actions", "outputs") if key in task} or None,
            scores={} if reward is None else {"reward": reward},
            # The runner grades only a conversation that finished within its step limit.
            stop_reason="max_steps" if task and info.get("reward_info", {}) is None else None,
            error=as_text(info.get("error")),
            metadata={"trial": run.get("trial", 0)} | {key: value for key, value in info.items() if key != "task"},
            messages=messages,
        )
        yield Found(trace, record.line)


def _domain(messages: list[Message]) -> str:
    # Task numbers restart in each domain, and only the policy's heading says which this is.
    heading = _POLICY_HEADING.match(messages[0].content or "") if messages else None
    return f"{heading[1].lower()}/" if heading else ""
