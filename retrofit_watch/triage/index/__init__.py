"""Finds the transcripts that have changed, reads them, and stores what was read."""
