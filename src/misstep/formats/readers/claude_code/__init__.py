"""Claude Code session files, and the streams of `claude -p` and the Claude Agent SDK."""
