"""Turns events into loads, work and friction, in one way for the hook and every other reader."""
