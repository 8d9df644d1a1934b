"""Deals with the machine: paths, atomic files, the lock, git, the config and the error log."""
