import json
import os
import subprocess
import sys
import zipfile

import misstep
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
    assert (home / "site" / "misstep" / "py.typed").exists()


def test_every_public_name_can_be_imported():
    assert [name for name in misstep.__all__ if getattr(misstep, name).__name__ != name] == []
