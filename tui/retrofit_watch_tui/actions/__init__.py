"""What the keys do beyond the lists. Each raises a `Problem` that says why it cannot."""
