"""Verdicts, lessons, notes and mutes: what each act changes, and how it is made whole."""
