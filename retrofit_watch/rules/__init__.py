"""Finds the plain failures in a session without a model.

Each rule is one file, whose `find` drafts a card for an event.
"""

# Raise this with any change to what a card says or to what is masked: kept cards are then redone.
RULES = 12
