"""The test itself went wrong."""
