"""Cases: freezing a failed decision, replaying it, testing its cause and probing for new ones."""
