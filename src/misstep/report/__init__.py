"""The report: one HTML or Markdown file."""

from misstep.report.writing import write_report

__all__ = ["write_report"]
