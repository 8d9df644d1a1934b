"""A session as runs of skills: its moments in order, and the cards that a finder makes of them."""
