import shutil

import pytest

from tests.support.boards import stored_bytes
from tests.support.home import ROOT
from tests.support.stories import MENDED, NOW, STEP, loading, mended, stale

CORPUS = ROOT.parent / "shared/corpus/sessions"


def test_every_run_is_counted_by_version_and_by_step(home):
    folder = home.skill(text=STEP)
    home.save(stale(home, "a", 9000))
    home.skill(text=MENDED, at=NOW - 8000)
    clean = mended(home, "b", 7000)
    home.save(clean)
    home.save(clean.fork("fork", NOW - 6000).user("thanks").say("Welcome."))
    parent = home.script("c", NOW - 5000, entrypoint="cli").user("go")
    parent.subagent("a1", "go").skill(folder, MENDED).bash("./ops/deploy.sh --env qa")
    home.save(parent)
    [found] = home.json("skills", "deploy", "--json")
    assert (found["watched"], found["runs"], found["failing"]) == (True, 3, 1)
    assert [(each["runs"], each["failing"]) for each in found["versions"]] == [(1, 1), (2, 0)]
    assert [(e["path"], e["line"], e["ran"], e["failed"]) for e in found["steps"]] == [
        (str(folder / "SKILL.md"), 7, 2, 0),
        (str(folder / "SKILL.md"), 9, 0, 0),
    ]
    assert found["patterns"][0]["since_mend"] == {"runs": 2, "failing": 0}
    assert b"1 of 3 runs failed" in home.run("skills", "deploy").stdout
    assert home.run("skills").stdout.split(b"\n")[1].split()[:4] == [b"deploy", b"yes", b"3", b"1"]


def test_an_unwatched_skill_is_counted_and_its_cards_are_read_but_not_kept(home):
    home.save(stale(home, "a", 9000, folder=home.path / "theirs"))
    home.save(loading(home, "b", 9000, folder=home.skill(text=STEP)))
    assert [(e["name"], e["watched"], e["failing"]) for e in home.json("skills", "--json")] == [
        ("deploy", True, 0),
        ("theirs", False, 1),
    ]
    [pattern] = home.json("skills", "theirs", "--json")[0]["patterns"]
    assert b"No such file" in home.run("report", pattern["id"][:6]).stdout
    assert b"No such file" not in stored_bytes(home)
    assert home.json("patterns", "--json") == []


def test_a_name_that_never_ran(home):
    done = home.run("skills", "nope")
    assert (done.returncode, b"no skill named nope" in done.stderr) == (1, True)


def test_a_real_skill_has_its_six_versions(home):
    if not CORPUS.is_dir():
        pytest.skip("the corpus is absent: it belongs in ../shared/corpus")
    shutil.copytree(
        CORPUS,
        home.cfg / "projects/p",
        ignore=lambda _, names: [n for n in names if not n.startswith("entire")],
    )
    assert len(home.json("skills", "github-pr-review", "--json")[0]["versions"]) == 6
