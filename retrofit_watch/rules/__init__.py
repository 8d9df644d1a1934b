"""What is certain and free to find. A rule is one file whose `find` makes a card of a moment."""

# Raise this with any change to what a card says or to what is masked: kept cards are then redone.
RULES = 10
