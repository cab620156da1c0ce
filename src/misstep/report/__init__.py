"""Results as people read them: in a terminal, or in one HTML or Markdown file."""
