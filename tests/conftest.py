import gc
import os
import shutil

import pytest

from retrofit_watch.system import git
from retrofit_watch.triage.service import Triage
from tests.support.home import ROOT, SAMPLES, Home, commit, write

gc.set_threshold(50_000)  # each full collection walks every test and all of Textual


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since a worker that drives the TUI often waits."""
    return os.cpu_count() + 1


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(git, "silence", git.UnansweredCalls())
    """A throw-away home, with nothing of the developer's own in the environment."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC", "CLAUDE", "GIT_", "XDG_", "RETROFIT_", "NO_COLOR")):
            monkeypatch.delenv(name)
    for name in ("TEXTUAL_THEME", "VISUAL", "EDITOR", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    made = Home(tmp_path.resolve() / "home")
    monkeypatch.setenv("HOME", str(made.path))
    monkeypatch.setenv("PATH", f"{made.bin}{os.pathsep}{os.environ['PATH']}")
    write(made.bin / "claude", "#!/bin/sh\nexit 127\n").chmod(0o755)  # never the developer's own
    return made


@pytest.fixture
def start(home):
    """Opens the service, as each new process does."""
    return lambda *named, **options: Triage(list(map(str, named)), **options)


@pytest.fixture
def triage(start):
    return start()


@pytest.fixture
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("the sample transcripts are absent: they belong in ../shared/samples")
    return SAMPLES


@pytest.fixture
def checkout(home):
    """The project as it stands, committed in a repo whose path has a space."""
    copy = home.repo("a clone", origin=None)
    for name in (".claude-plugin", "hooks", "retrofit_watch", "skills", "tui"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    commit(copy)
    return copy
