import click
import pytest

from tests.compat.surface import broken, current, options_of, parameters_of, promised


def test_nothing_that_was_promised_has_gone_and_nothing_more_is_required():
    kinds = {line.split()[0] for line in promised()}
    assert kinds == {"python", "fields", "command", "json", "http", "mcp", "setting"}
    assert broken(promised(), current()) == []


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
