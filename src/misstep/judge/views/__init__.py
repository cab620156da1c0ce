"""What `judge`, `discover` and `agent` print."""
