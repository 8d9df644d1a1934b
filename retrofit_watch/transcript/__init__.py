"""Bytes to typed events: the only package that knows Claude Code's transcript format."""
