"""The reading side: what each friction point was, and what it may teach. The hook never uses it."""

# Raise this with any change to what a card says or to what is masked: kept cards are then redone.
RULES = 4
