"""Part of the job was left undone."""
