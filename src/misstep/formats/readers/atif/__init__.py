"""Harbor trajectories in ATIF, with the trial that each belongs to."""
