"""Join a trajectory to its continuations and its sub-agents, which may be files of their own."""

from collections.abc import Iterator
from typing import Any

from misstep.core.errors import InputError
from misstep.core.problem import Problem
from misstep.core.trace import Message, Trace, digest
from misstep.formats.dialects.tool_schemas import read_tools
from misstep.formats.fields import Json, as_text, first, section, sections
from misstep.formats.files import beside
from misstep.formats.reader import Context, Found, Reader
from misstep.formats.readers.atif.steps import read_step, results_of
from misstep.formats.readers.atif.trial import add_trial
from misstep.formats.record import Record
from misstep.formats.usage import read_usage

_DEEPEST_DELEGATION = 20
_SAMPLER_KEYS = ("temperature", "top_p", "reasoning_effort")


class AtifReader(Reader):
    name = "atif"
    priority = 1
    tells_ties = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._held: dict[str, Record] = {}
        self._streaming: str | None = None

    @staticmethod
    def recognises(value: Any) -> bool:
        return isinstance(value, dict) and str(value.get("schema_version")).startswith("ATIF")

    def read(self, record: Record) -> Iterator[Found]:
        """A file with one trajectory may be part of a run that is yet to come, unless it is a trial's own."""
        file = self.context.file
        if file in self._held:
            self._streaming = file
            yield from self._run(file, self._held.pop(file))
        if file == self._streaming or f"/{file}".endswith("/agent/trajectory.json"):
            yield from self._run(file, record)
        else:
            self._held[file] = record

    def close(self) -> Iterator[Found]:
        parts = {name for file, record in self._held.items() for name in _files_named(file, record.value)}
        for file in sorted(self._held, key=parts.__contains__):
            if file in self._held:
                yield from self._run(file, self._held.pop(file))

    def _run(self, file: str, record: Record) -> Iterator[Found]:
        try:
            run = _Run(self.context, self._held, file, record.value)
            add_trial(run.trace, file, self.context.files)
        except InputError as error:
            self.context.report(Problem(file, record.line, str(error)))
        except (TypeError, AttributeError) as error:
            self.context.report(Problem(file, record.line, f"not shaped as a trajectory is ({error})"))
        else:
            for name in run.files:
                self._held.pop(name, None)
            yield Found(run.trace, record.line, file)


class _Run:
    def __init__(self, context: Context, held: dict[str, Record], file: str, trajectory: Json) -> None:
        self._context, self._held = context, held
        self._seen: set[str] = set()
        self.files = {file}
        agent = section(trajectory, "agent")
        settings = section(agent, "extra", "llm_kwargs") | section(agent, "extra")
        self.trace = Trace(
            id=as_text(first(trajectory, "trajectory_id", "session_id")) or "",
            agent=as_text(agent.get("name")),
            model=as_text(agent.get("model_name")),
            sampler={key: settings[key] for key in _SAMPLER_KEYS if settings.get(key) is not None},
            tools=read_tools(agent.get("tool_definitions")),
            metadata={key: trajectory[key] for key in ("notes", "extra") if trajectory.get(key)},
            messages=[],
        )
        totals = section(self._add(file, trajectory, ()), "final_metrics")
        self.trace.usage = read_usage({key.removeprefix("total_"): n for key, n in totals.items()})

    def _add(self, file: str, trajectory: Json, callers: tuple[str, ...]) -> Json:
        """Add a trajectory and those that continue it. Returns the last of them."""
        while True:
            if not isinstance(trajectory.get("steps"), list):
                raise InputError("the trajectory has no list of `steps`")
            embedded = {each.get("trajectory_id"): each for each in trajectory.get("subagent_trajectories") or ()}
            compacted = False
            for step in trajectory["steps"]:
                messages = self._messages(step, callers, compacted)
                compacted = section(step, "extra", "context_management").get("type") == "compaction"
                self.trace.messages += messages[:1]
                for reference in _references(step) if messages else ():
                    self._delegate(file, reference, embedded, callers)
                self.trace.messages += messages[1:]
            if not (path := trajectory.get("continued_trajectory_ref")):
                return trajectory
            if not (following := self._open(file := beside(file, str(path)))):
                self.trace.open |= not callers
                self._lacks("The run goes on in a file that is not in the input.")
                return trajectory
            trajectory = following

    def _messages(self, step: Json, callers: tuple[str, ...], compacted: bool) -> list[Message]:
        said = digest(step.get("source"), step.get("message"))
        if step.get("is_copied_context") and said in self._seen:
            return []
        self._seen.add(said)
        messages = read_step(step)
        is_under_way = any(message.role != "system" for message in self.trace.messages)
        # Copied context that repeats nothing is what a summary left in place of the history.
        is_handed_over = step.get("is_copied_context") or (compacted and messages[0].role == "user")
        if is_handed_over and is_under_way and len(messages) == 1 and not callers:
            messages[0].mark = "summary"
        elif is_under_way and messages[0].role == "system":
            messages[0].mark = "injected"
        inline = "sub-agent" if section(step, "extra").get("is_sidechain") else None
        for message in messages:
            message.subagent = callers[-1] if callers else inline
        if not callers:
            self.trace.model = self.trace.model or as_text(step.get("model_name"))
        return messages

    def _delegate(self, file: str, reference: Json, embedded: dict[Any, Json], callers: tuple[str, ...]) -> None:
        trajectory = embedded.pop(reference.get("trajectory_id"), None)
        if trajectory is None and reference.get("trajectory_path"):
            file = beside(file, str(reference["trajectory_path"]))
            if file in self.files:
                return
            trajectory = self._open(file)
        if trajectory and len(callers) < _DEEPEST_DELEGATION:
            self._add(file, trajectory, (*callers, str(section(trajectory, "agent").get("name") or "sub-agent")))
        else:
            self._lacks("A sub-agent's trajectory is not in the input.")

    def _open(self, name: str) -> Json | None:
        if name in self.files or name not in self._context.files:
            return None
        values = [self._held[name].value] if name in self._held else self._context.files.load(name)
        self.files.add(name)
        return next(filter(AtifReader.recognises, values), None)

    def _lacks(self, gap: str) -> None:
        self.trace.gaps = list(dict.fromkeys([*self.trace.gaps, gap]))


def _references(step: Any) -> list[Json]:
    return [each for result in results_of(step) for each in sections(result.get("subagent_trajectory_ref"))]


def _files_named(file: str, trajectory: Json) -> list[str]:
    steps = trajectory["steps"] if isinstance(trajectory.get("steps"), list) else []
    paths = [reference.get("trajectory_path") for step in steps for reference in _references(step)]
    return [beside(file, str(path)) for path in (*paths, trajectory.get("continued_trajectory_ref")) if path]
