"""Sends requests to a model through the user's own `claude`, and reads its replies."""
