from retrofit_watch.triage.index.updating import Index
from retrofit_watch_tui.workers.background_reader import BackgroundReader
from tests.tui.driving import opened


def test_an_entry_that_a_decision_took_in_is_still_read(home, monkeypatch):
    home.queue(home.failing("first"))
    monkeypatch.setattr(
        BackgroundReader, "index", lambda *_, **__: None
    )  # it would, 15 seconds later
    with opened() as user:
        entry = home.queue(home.script("late").skill(home.skill()).bash("lint", "error: tabs", 1))
        triage = user.main.triage
        triage.mute(list(triage.board.patterns))
        assert not triage.has_news
        user.until(lambda: triage.board.pending[entry].cards)
        assert [each.summary for each in triage.board.pending[entry].open] == ["error: tabs"]


def test_a_run_that_is_yet_to_be_read_is_not_called_a_pass(home, monkeypatch):
    home.save(home.failing())
    monkeypatch.setattr(Index, "_read", lambda *_: iter(()))
    with opened() as user:
        user.press("4")
        assert "1 run, still being read" in user.main.skill_pane.text
        assert user.main.tab.row(user.keys[0]).figures.split()[:2] == ["1", "…"]
