"""Moves runs, entries, cards and decisions between machines."""
