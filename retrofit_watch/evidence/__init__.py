"""The reading side: what each friction point was, and what it may teach. The hook never uses it."""
