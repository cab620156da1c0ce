"""People's labels and decisions, out of a store and into one."""
