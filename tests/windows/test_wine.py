"""The hook, the queue, the store and the commands on a Windows Python, under Wine."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from retrofit_watch.skills import model_prompts
from retrofit_watch_tui.demo.transcript_builder import TranscriptBuilder
from tests.support.home import LAUNCHER, write
from tests.support.model import Model, finding
from tests.support.stories import MENDED, MISSING, NOW, STEP

PYTHON = os.environ.get("RETROFIT_WATCH_WINDOWS_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="Wine runs only through `make test-windows`")


def dos(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    def __init__(self, home):
        self.home, self.folder = home, home.cfg / "skills/deploy"
        write(self.folder / "SKILL.md", STEP.replace("\n", "\r\n"))
        os.utime(self.folder / "SKILL.md", (NOW - 90000,) * 2)
        home.configure(include=["deploy"])
        self.env = {**os.environ, "CLAUDE_CONFIG_DIR": dos(home.cfg), "LANG": "C.UTF-8"}

    def start(self, *arguments, **env):
        argv = ["wine", PYTHON, "-I", "-S", *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(argv, env={**self.env, **env}, cwd=self.home.path, **pipes)

    def run(self, *arguments, stdin="", status=0, **env):
        process = self.start(dos(LAUNCHER), *arguments, **env)
        output, errors = process.communicate(stdin.encode(), timeout=200)
        assert process.returncode == status, errors
        return output.decode()

    def json(self, *arguments):
        return json.loads(self.run(*arguments))

    def script(self, session):
        script = TranscriptBuilder(session, dos(self.home.path / "ação"), NOW - 9000).user("go")
        script.skill(dos(self.folder), STEP.replace("\n", "\r\n"), "deploy")
        script.tool(
            "PowerShell", error=f"Exit code 1\n{MISSING} ✗", command="./scripts/deploy.sh --env qa"
        )
        return script.tool("PowerShell", "ok", command="./ops/deploy.sh --env qa")

    def stop(self, session, attended="0"):
        script = self.script(session)
        payload = {
            "session_id": session,
            "transcript_path": dos(self.home.save(script)),
            "cwd": script.cwd,
        }
        stdin, data = json.dumps(payload, ensure_ascii=False), dos(self.home.data)
        return self.run(
            "stop", stdin=stdin, CLAUDE_PLUGIN_DATA=data, CLAUDE_CODE_SESSION_ATTENDED=attended
        )


@pytest.fixture
def windows(home):
    return Windows(home)


def test_hooks_at_once_queue_every_entry_and_an_attended_one_asks(home, windows):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(windows.stop, (f"s{n}" for n in range(8))))
    assert (len(windows.json("queue")), home.errors()) == (8, "")
    assert home.queued()[0]["cwd"].endswith("ação")
    assert "criteria.md" in windows.stop("live", attended="1")


def test_triage_from_evidence_to_history_and_back(home, windows):
    windows.stop("a")
    [found] = windows.json("patterns", "--json")
    assert found["blame"] == {
        "path": dos(windows.folder / "SKILL.md"),
        "line": 3,
        "text": STEP.split("\n")[2],
    }
    assert "✗" in windows.run("evidence", found["pending"][0])
    assert [
        (e["ran"], e["failed"]) for e in windows.json("skills", "deploy", "--json")[0]["steps"]
    ] == [(1, 1), (0, 0)]
    assert home.path.name + "\\" not in windows.run("report", found["id"])
    windows.run("report", "--check", status=1)
    windows.run("patterns", "--done", found["id"], "--outcome", "lessons", "--note", "lição")
    assert windows.json("history", "--json")[0]["lessons"][0]["note"] == "lição"
    windows.run("patterns", "--undo", found["id"])
    assert len(windows.json("queue")) == 1


def test_an_entry_is_done_while_a_reader_holds_the_queue(home, windows):
    windows.stop("a")
    hold = "import sys; file = open(sys.argv[1]); print(flush=True); input()"
    reader = windows.start("-c", hold, dos(home.data / "queue.jsonl"))
    reader.stdout.readline()
    windows.run("queue", "--done", home.queued()[0]["id"])
    assert (windows.json("queue"), len(home.done())) == ([], 1)
    reader.communicate(b"\n")


def test_the_rules_edit_keeps_crlf_is_seen_as_a_mend_and_is_undone(windows):
    windows.stop("a")
    file, id_ = windows.folder / "SKILL.md", windows.json("patterns", "--json")[0]["id"]
    windows.run("mend", id_, "--apply")
    assert file.read_bytes() == MENDED.replace("\n", "\r\n").encode()
    assert windows.json("patterns", "--all", "--json")[0]["status"] == "mended"
    windows.run("mend", id_, "--undo")
    assert file.read_bytes() == STEP.replace("\n", "\r\n").encode()


def test_a_review_and_a_drafted_edit(home, windows):
    home.save(windows.script("a"))
    model = Model(home)
    claude = "--yes", "--claude", f'"{dos(PYTHON)}" "{dos(model.program)}"'
    model.answers(finding(skill="deploy", quote="✗", blame="--env <name>", summary="Lição ✗"))
    [found] = windows.json("review", "--json", *claude)["findings"]
    assert (found["summary"], found["blame"]["line"]) == ("Lição ✗", 3)
    [asked] = model.asked
    assert "✗" in asked["text"] and "" in asked["argv"] and asked["files"] == []
    assert model_prompts.read(model_prompts.REVIEW) in asked["argv"]
    edit = {"file": "SKILL.md", "old": "# Deploy\n\nRun `./scripts", "new": "# Ação\n\nRun `./ops"}
    model.says({"edits": [edit], "why": "It moved."})
    id_ = windows.json("patterns", "--json")[0]["id"]
    assert "+# Ação" in windows.run("mend", id_, "--ask", *claude)
    windows.run("mend", id_, "--apply")
    mended = MENDED.replace("Deploy", "Ação").replace("\n", "\r\n")
    assert (windows.folder / "SKILL.md").read_bytes() == mended.encode()


def test_watch_scan_export_import_and_a_damaged_store(home, windows):
    (home.cfg / "retrofit-watch.json").unlink()
    for number in range(3):  # enough to be read by several processes
        home.save(windows.script(f"s{number}").bash("ls", "x " * 3_000_000))
    assert windows.json("scan", "--json") == []
    windows.run("watch", "deploy")
    assert len(windows.json("scan", "--json")) == 3
    assert windows.json("skills", "--json")[0]["source"].startswith("path:")
    windows.run("export", dos(home.path / "runs.json"))
    shutil.rmtree(home.cfg / "projects")
    write(home.store, "not a database" * 100)
    assert windows.json("skills", "--json")[0]["runs"] == 3
    shutil.rmtree(home.store.parent)
    windows.run("import", dos(home.path / "runs.json"))
    [found] = windows.json("patterns", "--json")
    assert (len(found["pending"]), found["blame"]["line"]) == (3, 3)
    assert "deploy: watched" in windows.run("doctor", status=1)  # Wine has no `python3` or git
