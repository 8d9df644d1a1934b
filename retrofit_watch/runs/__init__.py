"""Turns a session's events into runs of skills, and defines the cards that are made of them."""
