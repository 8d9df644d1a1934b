"""What is read again. What `scan` finds is tested on the command."""

import time

import pytest

from retrofit_watch.triage.scan import find


@pytest.fixture
def scan(start, parsed):
    def sessions_found():
        parsed.clear()
        return [entry.session for entry in find(start().update(), time.time())]

    return sessions_found


def test_it_spares_unchanged_files_only(home, scan, parsed):
    script = home.failing()
    home.save(script)
    assert (scan(), scan(), set(parsed)) == (["s1"], ["s1"], set())
    home.save(script.bash("more"))
    assert (scan(), set(parsed)) == (["s1"], {"s1"})


def test_it_does_not_outlive_a_change_of_the_config(home, scan):
    home.save(home.failing())
    home.configure(owners=["someone"])
    assert scan() == []
    home.configure(owners=["j0ruge"])
    assert scan() == ["s1"]
