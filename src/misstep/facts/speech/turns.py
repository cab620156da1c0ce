"""Who really wrote each step. The role `user` also carries results, summaries and injected context."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from misstep.core import jsontext
from misstep.core.trace import Message, Trace

Author = Literal["system", "user", "agent", "result", "injected", "summary", "subagent"]

_FENCE = re.compile(r"^[ \t]*```([\w-]*)[ \t]*\n(.*?)\n[ \t]*```", re.DOTALL | re.MULTILINE)
_RUNNABLE = re.compile(r"|\w{0,40}(?:bash|shell)\w{0,40}|sh|zsh|console|python\d?|py")
_OUTPUT = re.compile(
    r"\s*(?:<(?:returncode|output|stdout|observation|result|tool_response)>|(?:exit ?code|return ?code|observation|"
    r"(?:code |command |execution )?(?:output|result)|stdout)\b ?(?:[:=]|-?\d)|\$ |Traceback \(most)",
    re.IGNORECASE,
)
_PROTOCOL = re.compile(
    r"(?:code block|backticks|```|fenced)[^.]{0,200}\b(?:execut|command|\brun)"
    r"|command[^.]{0,100}(?:code block|```|fenced)",
    re.IGNORECASE,
)
_INJECTED = re.compile(
    r"\s*(?:<(?:system[-_]reminder|environment_context|local-command-\w+|\w*[-_]notification|user_instructions"
    r"|context|memory|memories)\b"
    r"|# AGENTS\.md)"
)
_SUMMARY = re.compile(
    r"\W{0,5}(?:this (?:session|conversation) is being continued"
    r"|(?:here is |here's )?(?:a )?summary of (?:the |our )?(?:\w+ )?"
    r"(?:conversation|session|context|messages|work so far)"
    r"|(?:previous |earlier )?(?:conversation|context|session) (?:summary|(?:was )?compacted)"
    r"|compact(?:ion|ed) (?:summary|context|history)|summary so far)",
    re.IGNORECASE,
)
_THINKING = re.compile(r"<(think(?:ing)?|reasoning|scratchpad|[\w-]*thoughts?)>.*?(?:</\1>|\Z)", re.DOTALL)
_OBSERVATION = re.compile(r"\A\s{0,4}Observation ?\d{0,3}:\s{0,4}")
_ACTION = re.compile(
    r"(?m)^Action ?\d{0,3}: ?(?!(?i:finish)\b)([\w.-]{1,60})"
    r"(?:\[(.{0,2000})\][ \t]{0,8}$|[ \t]{0,8}\n{1,2}Action ?\d{0,3} ?Input ?\d{0,3}: ?((?s:.{0,4000})))"
)
_FENCED_TURNS_FOR_A_HABIT = 3


class Fence(NamedTuple):
    """A command in a fenced block, or the input of an action that a ReAct agent spells out."""

    language: str
    code: str
    action: str = ""

    @property
    def tool(self) -> str:
        return self.action or ("python" if self.language.startswith("py") else "bash")

    @property
    def arguments(self) -> dict[str, Any]:
        given = jsontext.loads_or_none(self.code) if self.action and self.code.startswith("{") else None
        return given if isinstance(given, dict) else {"text" if self.action else "command": self.code}


class Turns(NamedTuple):
    authors: list[Author]
    fences: dict[int, Fence]
    """Commands in fenced text that the next step answers."""


def spoken(message: Message) -> list[str]:
    """The parts of a message that are addressed to its reader, without inline thinking."""
    text = message.content or ""
    parts = _THINKING.split(text)[::2] if "<" in text else [text]
    return [part for part in parts if part.strip()]


def read_turns(trace: Trace) -> Turns:
    messages, team = trace.messages, _is_team(trace)
    fenced = _fenced_steps(messages)
    runs_fences = _runs_fences(messages, fenced)
    authors: list[Author] = []
    fences: dict[int, Fence] = {}
    said_by_user: set[str] = set()
    for step, message in enumerate(messages):
        author = _plain_author(message, step)
        text = message.content or ""
        before = authors[-1] if authors else None
        if author == "user" and before == "agent" and (action := _action_answered(messages[step - 1], text)):
            author, fences[step - 1] = "result", action
        elif author == "user" and step - 1 in fenced and (_OUTPUT.match(text) or (runs_fences and not team)):
            # With several commands in a turn, a reply that is not output is the harness refusing them.
            ran = len(fenced[step - 1]) == 1 or _OUTPUT.match(text)
            author = "result" if ran else "injected"
            fences |= {step - 1: _main_block(fenced[step - 1])} if ran else {}
        elif author == "user" and team:
            author = "agent"
        elif (author == "user" and before == "result" and text in said_by_user) or (
            author == "user" and runs_fences and before == "agent" and "```" in text and step - 1 not in fenced
        ):
            author = "injected"
        if author == "user" and text and not message.tool_calls:
            said_by_user.add(text)
        authors.append(author)
    return Turns(authors, fences)


def observed(text: str) -> str:
    """An action's result without its label."""
    return _OBSERVATION.sub("", text)


def _action_answered(move: Message, answer: str) -> Fence | None:
    found = _ACTION.search(move.content or "") if _OBSERVATION.match(answer) and not move.tool_calls else None
    return Fence("", (found[2] or found[3] or "").strip(), found[1]) if found else None


def _plain_author(message: Message, step: int) -> Author:
    if message.subagent:
        return "subagent"
    if message.mark:
        return message.mark
    if message.role == "tool":
        return "result"
    text = message.content or ""
    if step and (message.role != "assistant" or text.startswith("[")) and _SUMMARY.match(text):
        return "summary"
    if message.role == "user":
        return "injected" if _INJECTED.match(text) and text.rstrip().endswith(">") else "user"
    return "agent" if message.role == "assistant" else "system"


def _is_team(trace: Trace) -> bool:
    """In a group chat of agents, each sees the others as named users, and the task is stated elsewhere."""
    if not all(message.name for message in trace.messages if message.role in ("user", "assistant")):
        return False
    as_user = {message.name for message in trace.messages if message.role == "user"}
    as_assistant = {message.name for message in trace.messages if message.role == "assistant"}
    return bool(as_user & as_assistant) or (bool(trace.goal) and len(as_user) > 1)


def _fenced_steps(messages: Sequence[Message]) -> dict[int, list[Fence]]:
    steps = {}
    for step, (message, reply) in enumerate(pairwise(messages)):
        if reply.role == "user" and not message.tool_calls and "```" in (message.content or ""):
            if message.role != "assistant" and not message.name:
                continue
            blocks = [Fence(*block) for block in _FENCE.findall(message.content or "") if _RUNNABLE.fullmatch(block[0])]
            shell = [block for block in blocks if "sh" in block.language]
            if blocks:
                steps[step] = shell or blocks
    return steps


def _runs_fences(messages: Sequence[Message], fenced: dict[int, list[Fence]]) -> bool:
    """Whether a harness runs this agent's code blocks, as against a person reading them."""
    if not fenced:
        return False
    replies = [messages[step + 1].content or "" for step in fenced]
    if sum(bool(_OUTPUT.match(reply)) for reply in replies) * 2 > len(replies) > 1:
        return True
    prompt = (messages[0].content or "") if messages[0].role == "system" else ""
    agent_turns = sum(message.role == "assistant" for message in messages)
    return bool(_PROTOCOL.search(prompt)) and len(fenced) >= min(agent_turns - 1, _FENCED_TURNS_FOR_A_HABIT)


def _main_block(blocks: list[Fence]) -> Fence:
    return blocks[-1] if len(blocks) == 1 else max(blocks, key=lambda block: len(block.code))
