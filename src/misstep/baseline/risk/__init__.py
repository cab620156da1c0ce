"""How likely each run is to have failed, and why."""
