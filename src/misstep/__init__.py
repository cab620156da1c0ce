"""Find the failure modes in an AI agent's traces."""

# Not from `typing`, which takes as long to import as the rest of `misstep --help`.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from misstep.core.case import Case, CaseResult
    from misstep.core.chat import ModelOptions, TargetOptions
    from misstep.core.errors import MisstepError
    from misstep.core.finding import AssessedTrace, Assessment, Diagnosis, Finding
    from misstep.core.judgement import Judgement
    from misstep.core.mode import Mode, Problem, Survey
    from misstep.core.profile import Profile
    from misstep.core.rule import Rule, Trial
    from misstep.core.sample import Sample
    from misstep.core.scope import Scope
    from misstep.core.search import Plan
    from misstep.core.trace import Message, Trace
    from misstep.core.triage import Triage
    from misstep.formats.options import ReadOptions
    from misstep.rules.plugins import check
    from misstep.workflows.agreement import compare_judges
    from misstep.workflows.attach import attach
    from misstep.workflows.convert import convert
    from misstep.workflows.curate import decide_modes
    from misstep.workflows.discover import discover_modes
    from misstep.workflows.export import export_cases
    from misstep.workflows.freeze import freeze
    from misstep.workflows.judge import judge_traces
    from misstep.workflows.label import import_labels
    from misstep.workflows.modes import survey
    from misstep.workflows.probe import probe
    from misstep.workflows.profile import profile
    from misstep.workflows.prove import prove
    from misstep.workflows.pull import pull_braintrust, pull_coval
    from misstep.workflows.push import push_braintrust, push_coval
    from misstep.workflows.replay import grade, load_cases, replay
    from misstep.workflows.report import write_report
    from misstep.workflows.rules import decide_rules, list_rules, try_rules
    from misstep.workflows.sample import sample
    from misstep.workflows.scan import scan
    from misstep.workflows.show import show
    from misstep.workflows.transfer import export_reviews, import_reviews
    from misstep.workflows.triage import triage
    from misstep.workflows.upkeep import forget

__version__ = "0.2.0.dev0"

__all__ = [
    "AssessedTrace",
    "Assessment",
    "Case",
    "CaseResult",
    "Diagnosis",
    "Finding",
    "Judgement",
    "Message",
    "MisstepError",
    "Mode",
    "ModelOptions",
    "Plan",
    "Problem",
    "Profile",
    "ReadOptions",
    "Rule",
    "Sample",
    "Scope",
    "Survey",
    "TargetOptions",
    "Trace",
    "Triage",
    "Trial",
    "attach",
    "check",
    "compare_judges",
    "convert",
    "decide_modes",
    "decide_rules",
    "discover_modes",
    "export_cases",
    "export_reviews",
    "forget",
    "freeze",
    "grade",
    "import_labels",
    "import_reviews",
    "judge_traces",
    "list_rules",
    "load_cases",
    "probe",
    "profile",
    "prove",
    "pull_braintrust",
    "pull_coval",
    "push_braintrust",
    "push_coval",
    "replay",
    "sample",
    "scan",
    "show",
    "survey",
    "triage",
    "try_rules",
    "write_report",
]

# Names load on first use, so that `misstep --help` does not pay for the analysis.
_HOMES = {
    "core.case": ("Case", "CaseResult"),
    "core.chat": ("ModelOptions", "TargetOptions"),
    "core.errors": ("MisstepError",),
    "core.finding": ("AssessedTrace", "Assessment", "Diagnosis", "Finding"),
    "core.judgement": ("Judgement",),
    "core.mode": ("Mode", "Problem", "Survey"),
    "core.profile": ("Profile",),
    "core.rule": ("Rule", "Trial"),
    "core.sample": ("Sample",),
    "core.scope": ("Scope",),
    "core.search": ("Plan",),
    "core.trace": ("Message", "Trace"),
    "core.triage": ("Triage",),
    "formats.options": ("ReadOptions",),
    "rules.plugins": ("check",),
    "workflows.agreement": ("compare_judges",),
    "workflows.attach": ("attach",),
    "workflows.convert": ("convert",),
    "workflows.curate": ("decide_modes",),
    "workflows.discover": ("discover_modes",),
    "workflows.export": ("export_cases",),
    "workflows.freeze": ("freeze",),
    "workflows.judge": ("judge_traces",),
    "workflows.label": ("import_labels",),
    "workflows.modes": ("survey",),
    "workflows.probe": ("probe",),
    "workflows.profile": ("profile",),
    "workflows.prove": ("prove",),
    "workflows.pull": ("pull_braintrust", "pull_coval"),
    "workflows.push": ("push_braintrust", "push_coval"),
    "workflows.replay": ("grade", "load_cases", "replay"),
    "workflows.report": ("write_report",),
    "workflows.rules": ("decide_rules", "list_rules", "try_rules"),
    "workflows.sample": ("sample",),
    "workflows.scan": ("scan",),
    "workflows.show": ("show",),
    "workflows.transfer": ("export_reviews", "import_reviews"),
    "workflows.triage": ("triage",),
    "workflows.upkeep": ("forget",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"misstep.{home}"), name)
        raise AttributeError(f"module 'misstep' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
