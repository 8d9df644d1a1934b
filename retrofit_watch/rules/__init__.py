"""Finds what is certain and free. A rule is one file whose `find` drafts a card for an event."""

# Raise this with any change to what a card says or to what is masked: kept cards are then redone.
RULES = 10
