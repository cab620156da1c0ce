"""What several formats may leave out. One wording lets a scan count such runs together."""

NO_PROMPT = "The log does not hold the prompt."
