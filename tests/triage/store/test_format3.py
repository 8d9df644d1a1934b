"""The files in `tests/data/format_3` were written by commit 661550c: see `record.py` there."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from retrofit_watch.triage.store import database
from tests.support.home import commit, write
from tests.support.kit import CRASH, Kit, pattern, rows
from tests.support.old_files import FORMAT_3, as_then, install_format_3
from tests.support.stories import MENDED, STEP

SAID = json.loads((FORMAT_3 / "said.json").read_text())
QA = "# QA\n\nRun `./scripts/smoke.sh --all`.\n"
SMOKE = "bash: ./scripts/smoke.sh: No such file or directory"


def mending_the_old_faults(said):
    """It named a command's file `SKILL.md`, and took a headless run for one that the user typed."""
    for skill in (each for each in said if "steps" in each):
        skill["typed"] = 0
        for step in skill["steps"]:
            step["path"] = f"{skill['name']}.md"
    return said


@pytest.mark.parametrize("command", SAID)
def test_every_command_says_what_it_said(home, command):
    install_format_3(home)
    done, said = home.run(*command.split(), "--json"), mending_the_old_faults(SAID[command])
    assert as_then(json.loads(done.stdout), said) == said
    assert b"damaged" not in done.stderr and b"restored" not in done.stderr


@pytest.mark.parametrize("lost", ["triage.db", "triage.copy.db", "the upgrade of triage.db"])
def test_either_file_is_enough_and_so_is_half_an_upgrade(home, start, lost):
    install_format_3(home)
    if " " in lost:
        start().refresh()
        shutil.copy(FORMAT_3 / "home/store/triage.db", home.store)
    else:
        write(home.store.with_name(lost), b"")
    assert pattern(home, "smoke.sh")["status"] == "muted"
    assert [database.read(str(e)).format for e in home.store.parent.glob("*.db")] == [4, 4]


def test_its_export_opens_with_its_decisions(home):
    assert home.run("import", FORMAT_3 / "export.json").returncode == 0
    kinds = {each["name"]: each["kind"] for each in home.json("skills", "--json")}
    assert kinds == {"ship": "command", "auditor": "agent", "sdd-qa": "agent", "kit sdd": "kit"}
    assert pattern(home, "smoke.sh")["status"] == "muted"
    assert pattern(home, "SPEC_DIR")["lessons"][0]["note"] == "set a default"


@pytest.fixture
def kit(home):
    """The old store as if it had been written in this home, and the kit as it was then."""
    install_format_3(home)
    for path in home.store.parent.glob("*.db"):
        old = database.read(str(path))
        moved = {
            (table, key.replace("/home/dev", str(home.path))): body.replace(
                b"/home/dev", bytes(home.path)
            )
            for (table, key), body in old.rows.items()
        }
        database.rebuild(str(path), moved, old.revision)
        with closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA user_version = 3")
    kit = Kit(home)
    kit.rewrite(QA, 86400, "sdd-qa")
    kit.install(home.repo())
    return kit


@pytest.mark.parametrize("has_its_transcripts", [True, False])
def test_decisions_on_the_kits_patterns_hold_for_its_agents(home, kit, has_its_transcripts):
    for path in (FORMAT_3 / "home/transcripts").rglob("*.jsonl") if has_its_transcripts else ():
        place = home.cfg / "projects/-proj" / path.relative_to(FORMAT_3 / "home/transcripts")
        write(place, path.read_bytes().replace(b"/home/dev", bytes(home.path)))
    script = kit.phase("new", -60, "sdd-qa", QA).bash("./scripts/smoke.sh --all", SMOKE, 127)
    home.save(script.bash("sdd gate qa", CRASH, 1))
    found = home.json("patterns", "--all", "--json")
    assert {(e["skill"], e["status"]) for e in found if "smoke" in e["summary"]} == {
        ("sdd-qa", "muted"),
        *([] if has_its_transcripts else [("kit sdd", "muted")]),
    }
    crash = pattern(home, "SPEC_DIR")
    assert (crash["status"], crash["lessons"][0]["note"]) == ("seen_again", "set a default")
    runs = 4 if has_its_transcripts else 2
    assert [each[:4] for each in rows(home) if each[0] == "sdd-qa"] == [
        ("sdd-qa", "sdd", True, runs)
    ]


def test_a_stored_pattern_of_a_command_is_mended_under_its_real_name(home, kit):
    file = write(home.repo() / ".claude/commands/ship.md", f"---\nname: ship\n---\n{STEP}")
    commit(home.repo())
    [found] = home.json("skills", "ship", "--json")[0]["patterns"]
    assert found["lessons"][0]["note"] == "ask ops"
    assert home.run("mend", found["id"], "--apply").returncode == 0
    assert file.read_text().endswith(MENDED)
