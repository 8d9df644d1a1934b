"""What is kept on disk. Start at `store`."""
