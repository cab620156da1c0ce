"""Findings to a diagnosis, diagnoses to named modes, and people's decisions on them."""

from misstep.modes.analysis import Analysis, PackedAnalysis
from misstep.modes.brief import brief_of, mode_brief
from misstep.modes.browse import page_of_runs
from misstep.modes.catalogue import GUESS, Catalogue, checks, kinds, run_check
from misstep.modes.clearing import why_dismissed
from misstep.modes.curation import Curation, slug_from
from misstep.modes.deciding import decide_modes
from misstep.modes.describe import ModeReader, headings_in, mode_in
from misstep.modes.diagnosis import diagnose, diagnosed, worst_diagnosis
from misstep.modes.judgement import Judgement, YesOrNo, beside_outcome
from misstep.modes.listing import find_mode, runs_in_scope, survey, survey_held
from misstep.modes.membership import places_of
from misstep.modes.mode import CONFIRMED, Action, Decision, Heading, Mode, SourceCount, Survey
from misstep.modes.opening import checks_digest, existing_store, open_store, require_mode
from misstep.modes.opinions import without_opinions, without_people
from misstep.modes.people import alarm_of, mode_joined
from misstep.modes.proof import Arm, Cause, Conclusion, FixResult, Proof, Shrunk, Tally, TriedFix
from misstep.modes.search import search_traces
from misstep.modes.showing import show
from misstep.modes.summary import Alarm, Summary
from misstep.modes.surveying import survey_scope
from misstep.modes.suspects.ranking import rank_steps
from misstep.modes.tables.assessments import Batch, Checked, StoredFeatures
from misstep.modes.tables.people import Given
from misstep.modes.tables.rows import PackedAssessment
from misstep.modes.tables.runs import Store
from misstep.modes.tables.scoping import TIME
from misstep.modes.titles import titles_of
from misstep.modes.trends import add_trends, fixes, trends_over_tags, trends_over_time
from misstep.modes.versions.comparing import CHANGES, ModeShift, compare_modes
from misstep.modes.versions.latest import latest_changes
from misstep.modes.versions.views import print_shifts, shifts_as_markdown
from misstep.modes.views.modes import print_mode, print_modes
from misstep.modes.views.steps import Step, context_of, speaker_of, steps_of
from misstep.modes.views.summary import print_summary
from misstep.modes.views.traces import print_trace, print_traces
from misstep.modes.views.wording import (
    DOUBTS,
    MODES_TAKE,
    NOT_A_RATE,
    REPRODUCIBILITY,
    agreement,
    by_status,
    change_kind,
    cost_of,
    decided,
    grading,
    headline,
    impact,
    moment,
    proved,
    ruling,
    said_by,
    silent_runs,
    since_fixed,
    support,
    verdict,
)
from misstep.modes.where import resolve_where, tester

__all__ = [
    "CHANGES",
    "CONFIRMED",
    "DOUBTS",
    "GUESS",
    "MODES_TAKE",
    "NOT_A_RATE",
    "REPRODUCIBILITY",
    "TIME",
    "Action",
    "Alarm",
    "Analysis",
    "Arm",
    "Batch",
    "Catalogue",
    "Cause",
    "Checked",
    "Conclusion",
    "Curation",
    "Decision",
    "FixResult",
    "Given",
    "Heading",
    "Judgement",
    "Mode",
    "ModeReader",
    "ModeShift",
    "PackedAnalysis",
    "PackedAssessment",
    "Proof",
    "Shrunk",
    "SourceCount",
    "Step",
    "Store",
    "StoredFeatures",
    "Summary",
    "Survey",
    "Tally",
    "TriedFix",
    "YesOrNo",
    "add_trends",
    "agreement",
    "alarm_of",
    "beside_outcome",
    "brief_of",
    "by_status",
    "change_kind",
    "checks",
    "checks_digest",
    "compare_modes",
    "context_of",
    "cost_of",
    "decide_modes",
    "decided",
    "diagnose",
    "diagnosed",
    "existing_store",
    "find_mode",
    "fixes",
    "grading",
    "headings_in",
    "headline",
    "impact",
    "kinds",
    "latest_changes",
    "mode_brief",
    "mode_in",
    "mode_joined",
    "moment",
    "open_store",
    "page_of_runs",
    "places_of",
    "print_mode",
    "print_modes",
    "print_shifts",
    "print_summary",
    "print_trace",
    "print_traces",
    "proved",
    "rank_steps",
    "require_mode",
    "resolve_where",
    "ruling",
    "run_check",
    "runs_in_scope",
    "said_by",
    "search_traces",
    "shifts_as_markdown",
    "show",
    "silent_runs",
    "since_fixed",
    "slug_from",
    "speaker_of",
    "steps_of",
    "support",
    "survey",
    "survey_held",
    "survey_scope",
    "tester",
    "titles_of",
    "trends_over_tags",
    "trends_over_time",
    "verdict",
    "why_dismissed",
    "without_opinions",
    "without_people",
    "worst_diagnosis",
]
