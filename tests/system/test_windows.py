"""What differs on Windows, simulated."""

import os
import sys
import types

from retrofit_watch.system import disk, lock
from tests.support.home import record


def test_on_windows_the_lock_is_the_first_byte(home, monkeypatch):
    calls = []

    def locking(descriptor, mode, length):
        calls.append((os.lseek(descriptor, 0, os.SEEK_CUR), mode, length))
        if len(calls) == 1:
            raise PermissionError

    msvcrt = types.SimpleNamespace(locking=locking, LK_NBLCK="lock", LK_UNLCK="unlock")
    monkeypatch.setitem(sys.modules, "msvcrt", msvcrt)
    monkeypatch.setitem(sys.modules, "fcntl", None)
    monkeypatch.setattr(lock, "sys", types.SimpleNamespace(platform="win32"))
    home.enqueue(record("a:1"))
    assert calls == [(0, "lock", 1), (0, "lock", 1), (0, "unlock", 1)]


def test_on_windows_a_rename_waits_for_readers(home, monkeypatch):
    refusals, rename = [PermissionError, PermissionError], os.replace

    def replace(source, target):
        if refusals:
            raise refusals.pop()
        rename(source, target)

    monkeypatch.setattr(os, "replace", replace)
    disk.replace(str(home.path / "file"), b"new")
    assert (home.path / "file").read_bytes() == b"new"
