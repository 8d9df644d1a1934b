import pytest

from retrofit_watch_tui.workers import pace


class Clock:
    now = 100.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(pace, "time", Clock())
    return pace.time


def test_a_reader_waits_out_the_longest_request_and_no_more(clock):
    shared = pace.Pace()
    pause = shared.checkpoint(lambda: False)
    pause()
    assert clock.now == 100
    shared.give_way(8)
    shared.give_way(2)
    pause()
    pause()
    assert clock.now == 108


def test_a_reader_that_is_cancelled_while_it_waits_does_not_go_on(clock):
    shared = pace.Pace()
    shared.give_way(1)
    with pytest.raises(pace.Cancelled):
        shared.checkpoint(lambda: clock.now > 100)()


def test_a_lull_begins_only_once_the_keys_have_stopped(clock):
    shared = pace.Pace()
    assert shared.is_a_lull
    for _ in range(3):
        shared.key_pressed()
        clock.sleep(pace.LULL_SECONDS * 0.6)
        assert not shared.is_a_lull
    clock.sleep(pace.LULL_SECONDS * 0.6)
    assert shared.is_a_lull


def test_work_that_builds_boards_waits_for_a_lull_in_the_keys(clock):
    shared = pace.Pace()
    pause = shared.only_in_lulls(shared.checkpoint(lambda: False))
    shared.key_pressed()
    pause()
    assert 100 + pace.LULL_SECONDS < clock.now < 101
