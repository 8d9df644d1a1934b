import pytest

from retrofit_watch_tui.workers import throttle


class Clock:
    now = 100.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(throttle, "time", Clock())
    return throttle.time


def test_a_reader_waits_out_the_longest_request_and_no_more(clock):
    shared = throttle.WorkerThrottle()
    pause = shared.make_pause(lambda: False)
    pause()
    assert clock.now == 100
    shared.hold_workers(8)
    shared.hold_workers(2)
    pause()
    pause()
    assert clock.now == 108


def test_a_reader_that_is_cancelled_while_it_waits_does_not_go_on(clock):
    shared = throttle.WorkerThrottle()
    shared.hold_workers(1)
    with pytest.raises(throttle.Cancelled):
        shared.make_pause(lambda: clock.now > 100)()


def test_a_lull_begins_only_once_the_keys_have_stopped(clock):
    shared = throttle.WorkerThrottle()
    assert shared.is_keyboard_idle
    for _ in range(3):
        shared.key_pressed()
        clock.sleep(throttle.IDLE_SECONDS * 0.6)
        assert not shared.is_keyboard_idle
    clock.sleep(throttle.IDLE_SECONDS * 0.6)
    assert shared.is_keyboard_idle


def test_work_that_builds_boards_waits_for_a_lull_in_the_keys(clock):
    shared = throttle.WorkerThrottle()
    pause = shared.only_when_idle(shared.make_pause(lambda: False))
    shared.key_pressed()
    pause()
    assert 100 + throttle.IDLE_SECONDS < clock.now < 101
