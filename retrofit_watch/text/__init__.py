"""Masks and quotes untrusted text, formats amounts, and parses shell commands."""
