import re

from misstep.checks import kinds, validate_settings
from misstep.core.settings import load_settings
from misstep.discover import Catalogue
from tests.conftest import ROOT


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_docs_list_every_check_and_no_other():
    rows = page("docs/checks.md").partition("## The checks")[2].partition("\n## ")[0]
    assert set(re.findall(r"^\| `(\w+)`", rows, re.MULTILINE)) == set(kinds())


def test_the_docs_name_every_other_kind_of_finding():
    assert [
        name
        for name in Catalogue()
        if name not in kinds() and f"`{name}`" not in page("docs/discovery.md") + page("docs/reviewing.md")
    ] == []


def test_the_example_settings_are_valid(home):
    (home / "misstep.toml").write_text(re.search(r"```toml\n(.*?)```", page("docs/settings.md"), re.DOTALL)[1])
    validate_settings(settings := load_settings())
    assert settings.tools.effects


def test_the_readme_shows_what_the_demo_prints(misstep):
    shown = re.search(r"```text\n(.*?)```", page("README.md"), re.DOTALL)[1].splitlines()
    printed = misstep("demo").stdout.splitlines()
    assert [line for line in shown if line not in printed and line != "…"] == []
