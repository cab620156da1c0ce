"""The first pass of a scan: input to examined runs in the store, on this machine's cores or on a cluster."""
