"""Keeps sessions, versions and decisions on disk. Start at `store`."""
