"""The terminal interface: drawing, keys, threads, preferences and outside programs.

It holds no rule of triage.
"""
