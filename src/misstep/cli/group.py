"""The top-level command: help by stage, and errors as plain lines."""

import os
import sys
from typing import Any

import click

from misstep.core.errors import MisstepError

_COULD_NOT_DO_ITS_JOB = 2
_INTERRUPTED = 130


class StagedGroup(click.Group):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._stages: dict[str, tuple[click.Command, ...]] = {}

    def add_stage(self, title: str, *commands: click.Command) -> None:
        self._stages[title] = commands
        for command in commands:
            self.add_command(command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, commands in self._stages.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{command.name:{width}}", command.get_short_help_str(66)) for command in commands]
                )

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
            ctx.exit(0)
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
