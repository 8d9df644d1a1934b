"""Which transcripts have changed, reading them, and keeping what was read."""
