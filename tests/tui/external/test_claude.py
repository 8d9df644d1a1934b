"""How the retro is started."""

import os
import tempfile

from retrofit_watch_tui.external import claude
from tests.support.home import write


def test_an_entry_cannot_become_a_flag_or_widen_the_grant(home, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(write(home.path / "t*(a),b/x", "").parent))
    label = "--dangerously-skip-permissions $(x); Read(//**)\n\x1b"
    with claude.prepare_retro(
        ["claude"], label, claude.working_folder(["--help"]), "brief"
    ) as prepared:
        argv = prepared.launch.argv
        flags = [word for word in argv if word.startswith("-")]
        assert flags == ["--session-id", "--name", "--permission-mode", "--allowedTools", "--"]
        assert not set("*$;\n\x1b") & set("".join(argv))
        assert prepared.launch.cwd == str(home.path)


def test_the_retro_runs_in_the_first_folder_that_exists_and_is_not_the_clients(home):
    folders = [home.path / name for name in ("skill-repo", "repo", "cwd")]
    candidates = list(map(str, [home.cached_skill("a", "a"), *folders]))
    assert claude.working_folder(candidates) == str(home.path)
    for folder in reversed(folders):
        folder.mkdir()
        assert claude.working_folder(candidates) == str(folder)


def test_only_a_brief_that_nobody_holds_is_removed(home, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(home.path))
    abandoned = write(home.path / "retrofit-watch-dead/in-use.lock", "").parent
    with claude.prepare_retro(["claude"], "a", "/", "brief") as prepared:
        claude.remove_abandoned_briefs()
        assert (abandoned.exists(), os.path.isdir(os.path.dirname(prepared.result))) == (
            False,
            True,
        )
