from retrofit_watch.triage.index.updating import Index
from retrofit_watch_tui.workers import background_reader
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


def test_the_history_is_not_gone_through_again_until_a_transcript_changes(home, monkeypatch):
    home.save(home.failing().exit())
    with opened() as user:
        passes, updating = [], Index.read_everything
        monkeypatch.setattr(Index, "read_everything", lambda *a: passes.append(a) or updating(*a))
        monkeypatch.setattr(background_reader, "INDEX_SECONDS", 0)
        user.main.reader._index_due = 0
        ended = []
        user.main.reader._after_index.append(lambda: ended.append(True))
        user.until(lambda: ended)
        assert not passes
        home.save(home.failing("second").exit())
        user.until(lambda: "second" in user.main.triage.board.sessions)
