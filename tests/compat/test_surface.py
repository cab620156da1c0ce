import re

import click
import pytest

from tests.compat.examples import PAGES
from tests.compat.surface import broken, current, options_of, parameters_of, promised


def test_nothing_that_was_promised_has_gone_and_nothing_more_is_required():
    kinds = {line.split()[0] for line in promised()}
    assert kinds == {"python", "fields", "command", "json", "http", "mcp", "setting"}
    assert broken(promised(), current()) == []


def test_the_docs_show_every_field_tool_and_setting_that_is_promised():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    shown = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`\n]+`", text, re.DOTALL))))
    named = (each for each in promised() if re.fullmatch(r"(fields|json|setting) .*: .*|http .*|mcp \w+", each))
    assert sorted(each for each in named if not set(re.findall(r"\w+", each.split()[-1])) <= shown) == []


def test_a_field_that_goes_breaks_its_promise():
    before = promised()
    assert broken(before, before - {"json misstep traces: diagnosis.step"}) == [
        "gone: json misstep traces: diagnosis.step"
    ]
    assert broken(before, before | {"fields Mode: inner"}) == []


@pytest.mark.parametrize(
    ("later", "holds"),
    [
        (lambda a, b=1, *, c=2, d=3: 0, True),
        (lambda a=0, b=1, c=2: 0, True),
        (lambda a, b=1: 0, False),
        (lambda a, b, *, c=2: 0, False),
        (lambda a, *, b=1, c=2: 0, False),
        (lambda a, d=3, b=1, *, c=2: 0, False),
        (lambda a, /, b=1, *, c=2: 0, False),
        (lambda a, b=1, *, c=2, d: 0, False),
    ],
)
def test_which_changes_to_a_function_break_it(later, holds):
    before, after = ({"f", *parameters_of("f", each)} for each in (lambda a, b=1, *, c=2: 0, later))
    assert (broken(before, after | {"g", "g: requires x"}) == []) == holds


@pytest.mark.parametrize(
    ("later", "holds"),
    [
        ([click.Option(["-o", "--output", "--out"]), click.Option(["--new"])], True),
        ([click.Option(["--output"])], False),
        ([click.Option(["-o", "--output"], is_flag=True)], False),
        ([click.Option(["-o", "--output"], required=True)], False),
        ([click.Option(["-o", "--output"]), click.Argument(["file"])], False),
    ],
)
def test_which_changes_to_a_command_break_it(later, holds):
    earlier = [click.Option(["-o", "--output"])]
    before, after = ({"c", *options_of("c", click.Command("c", params=each))} for each in (earlier, later))
    assert (broken(before, after) == []) == holds
