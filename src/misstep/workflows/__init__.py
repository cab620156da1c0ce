"""One module per verb. This is where the store, the readers and the analysis meet."""
