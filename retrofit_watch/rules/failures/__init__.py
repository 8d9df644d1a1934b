"""What the rules about calls share: why one failed, what fixed it, and whether that is news."""
