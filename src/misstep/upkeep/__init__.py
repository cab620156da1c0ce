"""Look after a store: count what it holds, forget runs, and export or import people's work."""

from misstep.upkeep.forgetting import forget, holdings
from misstep.upkeep.transfer.exporting import export_lines, export_reviews
from misstep.upkeep.transfer.importing import import_reviews
from misstep.upkeep.views import print_holdings, what_was_exported, what_was_forgotten, what_was_imported

__all__ = [
    "export_lines",
    "export_reviews",
    "forget",
    "holdings",
    "import_reviews",
    "print_holdings",
    "what_was_exported",
    "what_was_forgotten",
    "what_was_imported",
]
