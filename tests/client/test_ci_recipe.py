"""The workflow in `docs/ci.md`, as far as it can run off a runner."""

import json
import re
import subprocess

import pytest

from tests.client.mock_api import call
from tests.support.home import ROOT
from tests.support.model import SUMMARY, finding


def run_or_review(request):
    found = re.search(r"\\n(\d+) Bash ./scripts/deploy.sh", json.dumps(request["messages"]))
    if not found:
        return call("Bash", command="./scripts/deploy.sh")
    said = finding(skill="deploy", event=found[1], quote="No such file", blame=None)
    return call("StructuredOutput", findings=[said], mends=[])


def test_its_commands_work_as_printed(client, home):
    home.configure(owners=[])
    (client.project / ".retrofit-watch").symlink_to(ROOT)
    (home.bin / "claude").unlink()
    (home.bin / "claude").symlink_to(client.program)
    client.api.scripts["ci"] = [run_or_review, "It failed."]
    workflow = (ROOT / "docs/ci.md").read_text().split("```")[1]
    commands = re.findall(r"""^ +(?:run: )?((?:python3 "|claude ).*)""", workflow, re.MULTILINE)
    runner = {
        "WATCH": re.findall(r"WATCH: (.*)", workflow)[0],
        "GITHUB_REPOSITORY_OWNER": "j0ruge",
        "GITHUB_STEP_SUMMARY": str(home.path / "summary.md"),
        "RUNNER_TEMP": str(home.path),
    }
    script = "\n".join(commands).replace("/deploy staging", "/deploy staging [[ci]]")
    options = {"cwd": client.project, "env": {**client.env, **runner}, "stdin": subprocess.DEVNULL}
    subprocess.run(["bash", "-ec", script], check=True, timeout=120, **options)
    assert SUMMARY in (home.path / "summary.md").read_text()
    assert len(json.loads((home.path / "runs.json").read_text())["entries"]) == 1


@pytest.mark.parametrize(("flags", "runs"), [([], 0), (["--add-dir", "."], 1)])
def test_bare_finds_a_skill_only_in_a_folder_that_is_named(client, home, flags, runs):
    client.api.scripts["ci"] = [call("Bash", command="./scripts/deploy.sh"), "It failed."]
    client.headless("/deploy staging [[ci]]", "--bare", *flags)
    assert (home.queued(), len(home.json("skills", "--json"))) == ([], runs)
