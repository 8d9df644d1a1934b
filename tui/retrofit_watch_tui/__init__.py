"""The terminal interface: drawing, keys, threads, preferences and outside programs. No triage."""
