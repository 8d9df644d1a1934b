"""Computes what the Skills and History tabs, and their commands, show."""
