"""Ties a card to a line of a skill, cautiously, since a wrong blame is worse than none."""
