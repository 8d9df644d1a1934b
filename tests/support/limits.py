"""Limits for a child process, which stand in for a timed test."""

import resource
import sys


def capped(kind, limit):
    return lambda: resource.setrlimit(kind, (limit, limit))


def tight_caps():
    """A run that needs more than this has a leak or a pattern that backtracks."""
    capped(resource.RLIMIT_CPU, 15)()
    if sys.platform == "linux":
        capped(resource.RLIMIT_AS, 200 << 20)()
