"""Text that is not ours: masking it, quoting it, and reading shell commands."""
