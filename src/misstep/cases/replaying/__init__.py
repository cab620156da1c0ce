"""Cases run against a target."""
