"""How the retro is started."""

import tempfile

from retrofit_watch.queue.entry import Entry
from retrofit_watch_tui.external import claude
from tests.support.home import record, write


def test_an_entry_cannot_become_a_flag_or_widen_the_grant(home, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(write(home.path / "t*(a),b/x", "").parent))
    label = "--dangerously-skip-permissions $(x); Read(//**)\n\x1b"
    entry = Entry(
        record("a:1", session=label, cwd="--help", skills=[{"label": label, "repo": "-x"}])
    )
    with claude.launch(["claude"], [entry], "brief") as launch:
        flags = [word for word in launch.argv if word.startswith("-")]
        assert flags == ["--session-id", "--name", "--allowedTools", "--"]
        assert not set("*$;\n\x1b") & set("".join(launch.argv))
        assert launch.cwd == str(home.path)


def test_the_retro_runs_in_the_first_folder_that_exists(home):
    folders = [home.path / name for name in ("skill-repo", "repo", "cwd")]
    skill = {"label": "deploy", "repo": str(folders[0])}
    entries = [Entry(record("a:1", skills=[skill], repo=str(folders[1]), cwd=str(folders[2])))]
    assert claude.working_folder(entries) == str(home.path)
    for folder in reversed(folders):
        folder.mkdir()
        assert claude.working_folder(entries) == str(folder)
