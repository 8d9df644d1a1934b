"""Installed outside the checkout, as a user would install it."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from retrofit_watch import __version__
from tests.support.home import ROOT, record
from tests.support.terminal import Terminal

DEVELOPERS_ENVIRONMENT = dict(os.environ)  # for uv's cache and index settings
UV = os.environ.get("UV") or shutil.which("uv")


def uv(*arguments):
    done = subprocess.run(
        [UV, *arguments], env=DEVELOPERS_ENVIRONMENT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(not UV, reason="needs uv, which `make test` provides")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_both_commands_run_when_installed(home, checkout, source):
    venv = home.path / "venv"
    package = f"git+{checkout.as_uri()}"
    if source == "wheel":
        uv("build", "--out-dir", home.path / "dist", checkout)
        [package] = (home.path / "dist").glob("*.whl")
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv / "bin/python", package)
    shutil.rmtree(checkout)

    home.enqueue(record("a:1"))
    listing = subprocess.check_output([venv / "bin/retrofit-watch", "queue"], cwd=home.path)
    assert [entry["id"] for entry in json.loads(listing)] == ["a:1"]
    before = (os.listdir(home.path), sorted(home.cfg.rglob("*")))
    with Terminal([venv / "bin/retrofit-watch-tui", "--demo"], cwd=home.path) as terminal:
        terminal.expect("gh issue create")
        terminal.send("r")
        terminal.expect("Press Enter")
        assert b"# Retro criteria" in terminal.raw
        terminal.send("\r")
        terminal.expect("How did the retro go?")
        terminal.send("x")
        terminal.expect("1 entry done")
        terminal.send("q")
        assert terminal.exit_status() == 0
    assert (os.listdir(home.path), sorted(home.cfg.rglob("*"))) == before


def test_the_plugin_and_the_package_have_one_version():
    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"] == __version__
