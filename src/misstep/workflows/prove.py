"""Test a mode's suspected cause by intervention."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from misstep.core.chat import TargetOptions
from misstep.core.errors import MisstepError, ModelError, StoreError
from misstep.core.mode import Mode
from misstep.core.proof import Proof
from misstep.core.scope import Scope
from misstep.discover import Catalogue
from misstep.facts import Facts
from misstep.facts.membership import places_of
from misstep.llm import OutOfCalls
from misstep.regress.freezing import Refused
from misstep.regress.interventions import Specimen, for_repaired_input
from misstep.regress.proving import proof_of
from misstep.regress.shrinking import shrunk
from misstep.workflows.context import SettingsSource, StorePath, existing_store, require_mode, settings_from
from misstep.workflows.freezer import Freezer
from misstep.workflows.headings import mode_in_brief
from misstep.workflows.targets import File, judge_for, rig_for, text_in, tools_in

_RUNS_TRIED = 3
_SIBLINGS_READ = 10
_FEWEST_TRIES = 8


def prove(
    slug: str,
    *,
    target: str,
    stronger: str | None = None,
    stronger_base_url: str | None = None,
    system: File | None = None,
    tools: File | None = None,
    tries: int = 12,
    shrink: bool = True,
    max_calls: int = 600,
    redact: bool = False,
    options: TargetOptions | None = None,
    store: StorePath = None,
    scope: Scope | None = None,
    settings: SettingsSource = None,
) -> Proof:
    """Reproduce a mode's failure, change one thing at a time, and store what that shows of its cause.

    `system` is a file with a prompt to try in place of the mode's own fix. Each model gets at most `max_calls`.
    """
    chosen, options = settings_from(settings), options or TargetOptions()
    if tries < _FEWEST_TRIES:
        raise MisstepError(f"{tries} tries could prove nothing. Give at least {_FEWEST_TRIES}.")
    with existing_store(store, scope, chosen) as held:
        require_mode(held, slug)
        mode = mode_in_brief(held, slug, scope or Scope())
        if (kind := Catalogue(held.rules.kinds())[mode.kind]).blemish:
            raise StoreError(f"{slug} cannot be replayed: it is heard in a recording, and a replay has no sound.")
        freezer = Freezer(held, chosen, tools_in(tools), judge=judge_for(options), redact=redact)
        reasons: list[str] = []
        if not (specimens := list(islice(_specimens(freezer, mode, reasons), _RUNS_TRIED))):
            raise StoreError(f"{slug} cannot be replayed: {next(iter(reasons), 'the agent made no move to test')}.")
        rig = rig_for(target, options, chosen, max_calls)
        other = rig_for(stronger, replace(options, base_url=stronger_base_url), chosen, max_calls) if stronger else None
        try:
            proof = proof_of(mode, kind.pattern, specimens, rig, other, text_in(system), tries)
        except OutOfCalls:
            raise ModelError(
                f"{max_calls:,} calls were not enough, and nothing was stored. Raise --max-calls."
            ) from None
        with suppress(OutOfCalls):
            if shrink and proof.reproducibility:
                proof.shrunk = shrunk(specimens[0], rig, is_flaky=proof.reproducibility == "flaky")
        proof.calls = rig.target.calls + (other.target.calls if other else 0)
        # A target that no longer fails, as after a fix, does not take back what was shown before.
        if proof.reproducibility:
            held.review.add_proof(proof)
    return proof


def _specimens(freezer: Freezer, mode: Mode, reasons: list[str]) -> Iterator[Specimen]:
    held = freezer.held
    for run in freezer.runs_of(mode):
        root, moments = places_of(run)[mode.slug], list(freezer.moments(run, mode))
        # Damage is tested by the mistake that it led to.
        for moment in moments[1:2] + moments[:1] if root.side == "harness" else moments[:1]:
            try:
                case = freezer.case(moment, run, mode)
            except Refused as why:
                reasons.append(str(why))
                continue
            others = [
                Facts(held.find(name)[0], freezer.settings) for name in held.summaries.siblings(run, _SIBLINGS_READ)
            ]
            case = case if moment is moments[0] else for_repaired_input(case, moment)
            yield Specimen(case, moment, [root.step, *run.root_finding(root).related_steps], others)
            break
