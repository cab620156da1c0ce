"""A call's recording beside its transcript: who said what when, and where the timing went wrong."""
