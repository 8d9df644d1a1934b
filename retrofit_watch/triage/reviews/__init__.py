"""Chooses the sessions for a model to review, sends them, and stores what the model found."""
