"""Cards and patterns in words: Markdown for people and for the retro, and JSON."""
