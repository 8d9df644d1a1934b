"""That the complaint stays in sight, whatever surrounds it."""

from tests.tui.driving import opened


def test_deep_paths_and_dumps_of_data_make_room_for_the_error(home):
    error = "ls: /home/dev/work/shop/docs/plan.md: No such file"
    script = home.failing().bash("forge sync", f"{'{data}' * 40}\nsyncing\n{error}", 1)
    home.queue(script)
    with opened() as user:
        assert error in user.detail
        assert "syncing" in user.detail
        assert "{data}" not in user.detail
        user.press("2", "f")
        notes = [user.main.patterns.row(key).note for key in user.keys]
        assert "ls: …/docs/plan.md: No such file" in notes
