import pytest

import misstep
from misstep.rules.plugins import installed_checks
from tests.builder import good_refund

MODULE = """
import misstep

@misstep.check("any-refund", side="harness")
def any_refund(facts):
    return [(call["step"], "A refund {was} made.") for call in facts["calls"] if call["writes"]]
"""


@pytest.fixture
def install(home, monkeypatch):
    def write(module, target):
        (home / f"{module}.py").write_text(MODULE)
        (info := home / "own-1.0.dist-info").mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: own\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[misstep.checks]\nown = {target}\n")
        monkeypatch.syspath_prepend(home)
        installed_checks.cache_clear()

    yield write
    installed_checks.cache_clear()


@pytest.mark.parametrize("target", ["own_checks", "own_checks:any_refund"])
def test_an_entry_point_adds_a_check_to_the_command_line(install, target, misstep, rows, save):
    install("own_checks", target)
    misstep("scan", save(good_refund("A-1"), good_refund("A-2")))
    (mode,) = rows("modes")
    assert (mode["slug"], mode["side"], mode["evidence"][0]["step"]) == ("any-refund", "harness", 1)
    assert rows("traces")[0]["diagnosis"]["by"] == "check:any-refund"


def test_a_broken_entry_point_is_named(install, misstep, save):
    install("own_checks", "nowhere_to_be_found")
    assert "entry point own (nowhere_to_be_found)" in misstep("scan", save(good_refund()), code=2).stderr


@pytest.mark.parametrize(("function", "reason"), [(lambda _: 1 / 0, "ZeroDivision"), (lambda _: [(99, "")], "step 99")])
def test_a_check_that_goes_wrong_leaves_a_gap(function, reason):
    (found,) = misstep.scan([good_refund()], checks=[misstep.check("mine")(function)]).traces
    assert any("check mine" in gap.what and reason in gap.what for gap in found.not_assessed)


def test_a_check_cannot_change_what_the_next_one_sees():
    wipes = misstep.check("wipes")(lambda facts: facts["calls"].clear())
    counts = misstep.check("counts")(lambda facts: [(0, str(len(facts["calls"])))])
    (found,) = misstep.scan([good_refund()], checks=[wipes, counts]).traces
    assert [finding.explanation for finding in found.findings] == ["1"]


@pytest.mark.parametrize(
    ("check", "reason"), [(lambda _: [], "is not a check"), (misstep.check("gave_up")(lambda _: []), "built-in check")]
)
def test_what_cannot_be_a_check(check, reason):
    with pytest.raises(misstep.MisstepError, match=reason):
        misstep.scan([good_refund()], checks=[check])
