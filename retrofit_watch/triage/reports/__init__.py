"""Describes cards and patterns, as Markdown for people and for the retro, and as JSON."""
