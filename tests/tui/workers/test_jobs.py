from types import SimpleNamespace

from retrofit_watch_tui.workers import jobs
from retrofit_watch_tui.workers.throttle import WorkerThrottle


def test_a_replaced_jobs_result_is_never_delivered(monkeypatch):
    """Its thread may be past its last pause, with the message already on its way."""
    posted, received = [], []
    owner = SimpleNamespace(post_message=posted.append, run_worker=lambda body, *_, **__: body())
    monkeypatch.setattr(jobs, "get_current_worker", lambda: SimpleNamespace(is_cancelled=False))
    runner = jobs.BackgroundJobs(owner, WorkerThrottle())
    runner.run("focus", lambda _: "stale", received.append)
    runner.run("focus", lambda _: "fresh", received.append)
    for message in posted:
        message.deliver()
    assert (received, runner.are_idle) == (["fresh"], True)
