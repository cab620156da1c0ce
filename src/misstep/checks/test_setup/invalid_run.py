"""A run that its own source says is no fair test."""

from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.view import Facts


@check(
    Kind(
        name="invalid_run",
        pattern="broken_rig",
        weight=1.0,
        slug="test-marked-invalid",
        title="The test marks its own run as invalid",
        definition="The runner reports that the test did not go as set up, so the run shows nothing about the agent.",
        fix="Mend what the runner reports, then run these again.",
        test="Assert that no run of the suite is marked invalid.",
        standing="test_fault",
        voids_run=True,
    )
)
def invalid_run(facts: Facts) -> Iterator[Hit]:
    if facts.trace.invalid:
        explanation = f"The source marks this run as invalid: {excerpt(facts.trace.invalid)}"
        yield Hit(0, facts.quote_of(0) if facts.messages else "", explanation)
