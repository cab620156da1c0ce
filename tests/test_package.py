import json
import os
import subprocess
import sys
import zipfile

import pytest

import misstep
from misstep.cli import main
from tests.compat import reference
from tests.conftest import ROOT


def test_the_wheel_holds_everything_that_the_commands_need(home):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", home, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(home.glob("*.whl"))) as wheel:
        wheel.extractall(home / "site")

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(home / "site")}
        return subprocess.run(
            [sys.executable, *arguments], env=environment, check=True, capture_output=True, text=True
        ).stdout

    assert run("-c", "import misstep; print(misstep.__file__)").startswith(str(home / "site"))
    assert json.loads(run("-m", "misstep", "demo", "--json").splitlines()[0])["runs"] > 1
    run("-m", "misstep", "report", "--store", ".misstep/demo.db", "-o", "report.html")
    assert "issue_refund" in (home / "report.html").read_text(encoding="utf-8")
    assert run("-m", "misstep", "--help").startswith("Usage: misstep")
    assert (home / "site" / "misstep" / "py.typed").exists()


def test_every_public_name_can_be_imported():
    assert [name for name in misstep.__all__ if getattr(misstep, name).__name__ != name] == []


def started(*arguments, columns=80):
    """What the program prints, and the modules that it imports beyond those of bare Python."""
    program = (
        "import atexit, sys; bare = set(sys.modules); "
        "atexit.register(lambda: print(*sys.modules.keys() - bare, file=sys.stderr)); "
        "from misstep.__main__ import main; main()"
    )
    environment = os.environ | {"COLUMNS": str(columns)}
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], env=environment, check=True, capture_output=True, text=True
    )
    return done.stdout, set(done.stderr.split())


def packages_in(modules):
    return {name.partition(".")[0] for name in modules} - sys.stdlib_module_names


@pytest.mark.parametrize("flag", ["--help", "-h"])
def test_the_first_help_is_clicks_and_needs_no_package(flag):
    printed, modules = started(flag)
    assert printed == reference.saved_help(), "run: python -m tests.compat.reference"
    assert packages_in(modules) == {"misstep"} and "typing" not in modules


def test_a_narrow_terminal_gets_help_that_fits_and_no_command_loads_its_work():
    printed, modules = started("--help", columns=70)
    assert printed.split() == reference.saved_help().split() and max(map(len, printed.splitlines())) <= 70
    assert packages_in(modules) == {"misstep", "click"}


def test_a_command_loads_no_other():
    printed, modules = started("label", "--help")
    commands = {f"misstep.cli.{name}" for name in main.list_commands(None)}
    assert printed.startswith("Usage: misstep label") and modules & commands == {"misstep.cli.label"}
