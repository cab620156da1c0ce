"""Bytes to traces."""

from misstep.formats.cells import is_blank, read_number
from misstep.formats.columns import PER_LABEL, listed, match
from misstep.formats.converting import convert, selected, unreadable
from misstep.formats.dialects.messages import read_messages
from misstep.formats.dialects.tool_schemas import read_tools
from misstep.formats.dispatch import NotAloneError, require_format, span_formats
from misstep.formats.fields import as_text
from misstep.formats.files import STDIN, Files, Remote, name_of, names_under
from misstep.formats.grading import UnscoredError, with_scores_applied
from misstep.formats.notices import FULL_MARKS, ScoreNotes, SessionNotes
from misstep.formats.options import ReadOptions
from misstep.formats.otlp.delivery import Delivery, Encoding, Signal
from misstep.formats.otlp.requests import split, unpacked
from misstep.formats.otlp.runs import LIVE_SOURCE, Piece, piece_of, run_of
from misstep.formats.outcomes import SUMMARY_ROWS, read_rows
from misstep.formats.portions import (
    BLOCK_BYTES,
    LARGEST_WHOLE_FILE,
    Portion,
    blocks_of,
    in_company,
    read_block,
    read_whole,
    require_lines,
)
from misstep.formats.readers.braintrust import OPINION, ORIGIN
from misstep.formats.reading import Input, derived_id, likeness, read_traces
from misstep.formats.record import Broken, Record
from misstep.formats.spans.assembler import RELEASE
from misstep.formats.spans.tree import ModelCalls
from misstep.formats.spool import Spool
from misstep.formats.ties import TieNotes, Ties, number_of
from misstep.formats.unpacking import READ_ERRORS, why_unreadable

__all__ = [
    "BLOCK_BYTES",
    "FULL_MARKS",
    "LARGEST_WHOLE_FILE",
    "LIVE_SOURCE",
    "OPINION",
    "ORIGIN",
    "PER_LABEL",
    "READ_ERRORS",
    "RELEASE",
    "STDIN",
    "SUMMARY_ROWS",
    "Broken",
    "Delivery",
    "Encoding",
    "Files",
    "Input",
    "ModelCalls",
    "NotAloneError",
    "Piece",
    "Portion",
    "ReadOptions",
    "Record",
    "Remote",
    "ScoreNotes",
    "SessionNotes",
    "Signal",
    "Spool",
    "TieNotes",
    "Ties",
    "UnscoredError",
    "as_text",
    "blocks_of",
    "convert",
    "derived_id",
    "in_company",
    "is_blank",
    "likeness",
    "listed",
    "match",
    "name_of",
    "names_under",
    "number_of",
    "piece_of",
    "read_block",
    "read_messages",
    "read_number",
    "read_rows",
    "read_tools",
    "read_traces",
    "read_whole",
    "require_format",
    "require_lines",
    "run_of",
    "selected",
    "span_formats",
    "split",
    "unpacked",
    "unreadable",
    "why_unreadable",
    "with_scores_applied",
]
