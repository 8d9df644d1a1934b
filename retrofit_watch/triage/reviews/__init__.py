"""Which sessions a model reviews, sending them a few at a time, and keeping what it found."""
