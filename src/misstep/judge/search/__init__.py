"""The open-ended search: read a few runs, group the notes into modes, and turn each mode into a rule."""

from misstep.judge.search.account import report_of
from misstep.judge.search.corpus import Corpus
from misstep.judge.search.loop import advance, piece_for

__all__ = ["Corpus", "advance", "piece_for", "report_of"]
