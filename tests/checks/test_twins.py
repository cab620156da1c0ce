import pytest

from misstep.checks import kinds
from misstep.core.taxonomy import crosswalk
from tests.builder import assessed
from tests.checks.twins import TWINS

each_pair = pytest.mark.parametrize("twins", TWINS, ids=lambda twins: twins.kind)


def test_every_check_has_twins():
    assert {twins.kind for twins in TWINS} == set(kinds())


def test_every_check_has_a_row_in_the_crosswalk():
    assert {kind.pattern for kind in kinds().values()} <= set(crosswalk())


@each_pair
def test_the_failing_conversation_is_caught_at_its_step(twins):
    found = assessed(twins.failing, twins.settings)
    assert (twins.kind, twins.step) in [(f.kind, f.step) for f in found.findings if not f.recovered]
    if kinds()[twins.kind].standing != "note":
        assert (found.diagnosis.kind, found.diagnosis.step) == (twins.kind, twins.step)


@each_pair
def test_the_clean_twin_is_left_alone(twins):
    found = assessed(twins.clean, twins.settings)
    assert found.diagnosis is None
    assert [f for f in found.findings if f.kind == twins.kind and not f.recovered] == []
    assert [gap for gap in found.not_assessed if "raised" in gap.what] == []
    assert found.risk < assessed(twins.failing, twins.settings).risk
