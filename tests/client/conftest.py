"""The real client, which runs only against the mock and only where no network can be reached."""

import json
import os
import socket
import subprocess
import sys

import pytest

from tests.client.mock_api import MockApi, call
from tests.support.home import ROOT, write
from tests.support.terminal import Terminal

PROGRAM = os.environ.get("RETROFIT_WATCH_CLIENT")
KEY = "dummy-key-for-the-mock-only"
FAILS = [call("Skill", skill="deploy"), call("Bash", command="./scripts/deploy.sh"), "It failed."]


class Client:
    def __init__(self, home, api):
        self.api = api
        self.program = PROGRAM
        self.project = home.repo()
        home.skill()
        home.data = home.cfg / "plugins/data/retrofit-watch-inline"
        (home.path / "tmp").mkdir()
        self.env = {
            "PATH": f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(home.path),
            "TMPDIR": str(home.path / "tmp"),
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": api.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        first_run_done = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        write(home.path / ".claude.json", json.dumps(first_run_done))

    def run(self, *arguments, cwd=None):
        return subprocess.run(
            [self.program, *map(str, arguments)],
            cwd=cwd or self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def headless(self, prompt, *flags, plugin=ROOT, tools="Bash"):
        loaded = ["--plugin-dir", plugin] if plugin else []
        allowed = ["--allowedTools", tools] if tools else []
        return self.run("-p", *loaded, *flags, *allowed, "--", prompt)

    def interactive(self):
        flags = ["--plugin-dir", ROOT, "--permission-mode", "manual", "--allowedTools", "Bash"]
        return Terminal([self.program, *flags], self.env, self.project, size=(160, 60))

    def tui(self, size=(80, 24)):
        argv = ["retrofit-watch-tui", "--claude", self.program]
        return Terminal(argv, self.env, size=size)


def submit(terminal, text):
    terminal.send(text)
    terminal.pump(0.7)  # or the client takes Enter for part of a paste
    terminal.send("\r")


@pytest.fixture
def client(home):
    if not PROGRAM:
        pytest.skip("the real client runs only through `make test-client`")
    with open("/proc/net/route") as routes:
        assert len(routes.readlines()) <= 1, f"not a loopback-only network: {socket.if_nameindex()}"
    with MockApi() as api:
        api.scripts["fail"] = FAILS
        yield Client(home, api)
        api.shutdown()
