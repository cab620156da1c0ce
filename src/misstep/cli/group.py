"""The top-level command: help by stage, commands loaded on demand, and errors as plain lines."""

import os
import sys
from importlib import import_module
from typing import Any

import click

from misstep.core.errors import MisstepError

_COULD_NOT_DO_ITS_JOB = 2
_INTERRUPTED = 130


class StagedGroup(click.Group):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._stages: dict[str, list[str]] = {}

    def add_stage(self, title: str, *commands: str) -> None:
        """Each is the command of that name in `cli/NAME.py`."""
        self._stages[title] = list(commands)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in self._stages.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # For a name that is misspelt, click suggests the nearest of those that are loaded.
        known = self.list_commands(ctx)
        for name in [cmd_name] if cmd_name in known else known:
            self._load(name)
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for title, names in self._stages.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:{width}}", self._load(name).get_short_help_str(66)) for name in names])

    def _load(self, name: str) -> click.Command:
        self.add_command(getattr(import_module(f"misstep.cli.{name}"), name))
        return self.commands[name]

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(errors="replace")
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except BrokenPipeError:
            # The reader, such as `head`, has all it wants. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(ctx.meta.get("exit_code", 0))
        except KeyboardInterrupt:
            click.echo("Interrupted. What was stored is kept, and running the command again continues it.", err=True)
            ctx.exit(_INTERRUPTED)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            if os.environ.get("MISSTEP_DEBUG"):
                raise
            from misstep.cli.output import complain

            complain("error", _explain(error))
            ctx.exit(_COULD_NOT_DO_ITS_JOB)


def _explain(error: Exception) -> str:
    if isinstance(error, MisstepError | OSError):
        return str(error)
    return (
        f"a fault in misstep ({type(error).__name__}: {error}). Set MISSTEP_DEBUG=1 to see where, and please report it."
    )
