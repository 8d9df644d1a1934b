"""Runs, entries, cards and decisions between machines."""
