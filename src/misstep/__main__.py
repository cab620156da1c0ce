"""The `misstep` program."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

_WIDTH_OF_THE_SAVED_HELP = 80


def main() -> None:
    # Importing click takes three times as long as starting Python, so the first page that people ask for is saved.
    if sys.argv[1:] in (["--help"], ["-h"]) and shutil.get_terminal_size().columns >= _WIDTH_OF_THE_SAVED_HELP:
        with suppress(BrokenPipeError):
            os.write(1, (Path(__file__).parent / "cli" / "help.txt").read_bytes())
        return
    from misstep import cli

    cli.main(prog_name="misstep")


if __name__ == "__main__":
    main()
