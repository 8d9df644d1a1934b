"""Widgets that draw only the lines in sight, however much they hold."""
