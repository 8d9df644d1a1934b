"""The second finder: a model reads a session's digest, and its answer is checked word for word."""
