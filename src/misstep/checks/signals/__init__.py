"""The user showed that something was amiss."""
