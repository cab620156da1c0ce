"""People's labels and decisions, out of a store and into one."""

from misstep.workflows.transfer.exporting import export_lines, export_reviews
from misstep.workflows.transfer.importing import import_reviews

__all__ = ["export_lines", "export_reviews", "import_reviews"]
