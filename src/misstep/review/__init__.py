"""Samples for people to review, and the rates and profiles that follow from their labels."""
