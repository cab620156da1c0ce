"""The results of tau2-bench, from text and voice runs."""
