"""Calls and chats from voice platforms."""
