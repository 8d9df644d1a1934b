"""Turns plain data into styled text.

Foreign text goes in through `Content(…)`, never through markup.
"""
