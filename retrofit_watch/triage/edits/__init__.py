"""Proposes, checks, writes, commits and undoes the edits of a skill."""
