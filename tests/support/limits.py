"""Limits for a child process, which stand in for a timed test."""

import ctypes
import os
import resource
import sys


def capped(kind, limit):
    return lambda: resource.setrlimit(kind, (limit, limit))


def tight_caps():
    """A run that needs more than this has a leak or a pattern that backtracks."""
    capped(resource.RLIMIT_CPU, 15)()
    if sys.platform == "linux":
        capped(resource.RLIMIT_AS, 200 << 20)()


def as_a_plain_user():
    """Root writes where the permissions say no, until it gives that power up."""
    if os.geteuid() == 0:
        drop_from_bounding_set, dac_override = 24, 1
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, dac_override, 0, 0, 0) == 0
