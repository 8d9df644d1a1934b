"""Changes to a skill's files."""
