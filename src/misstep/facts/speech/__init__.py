"""What the agent, the user and the system prompt say."""
