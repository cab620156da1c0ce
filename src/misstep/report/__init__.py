"""The report: one HTML or Markdown file."""

from misstep.report.writing import template_environment, write_report

__all__ = ["template_environment", "write_report"]
