"""The ways in which a card is tied to a line of a skill. A wrong blame is worse than none."""
