from retrofit_watch_tui.preferences import Preferences
from tests.support.home import write


def test_two_tuis_each_change_only_their_own(home):
    first, second = Preferences(home.path), Preferences(home.path)
    first.set_theme("nord")
    second.toggle_order()
    saved = Preferences(home.path)
    assert (saved.theme, saved.newest_first) == ("nord", True)


def test_a_newer_format_is_left_alone(home):
    path = write(home.path / "preferences.json", '{"format": 2}')
    preferences = Preferences(home.path)
    preferences.toggle_order()
    assert (preferences.newest_first, path.read_text()) == (True, '{"format": 2}')
