"""A run beside other runs of its task, or beside what its source expected."""
