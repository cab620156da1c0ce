"""Real runs, perturbed, run against a target."""
