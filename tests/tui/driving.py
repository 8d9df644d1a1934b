"""Drives the app without a terminal, and without `await` in the tests."""

import asyncio
import time
from contextlib import AsyncExitStack, contextmanager

from retrofit_watch_tui.app import RetrofitWatch
from retrofit_watch_tui.preferences import default_folder
from retrofit_watch_tui.widgets.pane import Pane


async def main_screen(pilot):
    while not (pilot.app.main and pilot.app.main.is_mounted):
        assert pilot.app.is_running
        await asyncio.sleep(0.002)
    return pilot.app.main


async def settle(pilot):
    """Wait until no job is running and nothing is left to draw."""
    main, deadline = await main_screen(pilot), time.monotonic() + 60
    await pilot.pause(0)
    while not (main.jobs.are_idle and main.reader.has_started):
        assert time.monotonic() < deadline, main.cards_pane.text
        await pilot.pause(0.005)
    await pilot.pause(0)


class User:
    def __init__(self, app, pilot, run):
        self.app, self.pilot, self.run = app, pilot, run
        self.main = run(main_screen(pilot))
        self.presses = 0

    def press(self, *keys):
        for key in keys:
            self.presses += 1
            self.run(self.pilot.press(key))
            self.settle()

    def settle(self):
        self.run(settle(self.pilot))

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.detail
            self.run(self.pilot.pause(0.01))

    @property
    def detail(self):
        return self.main.cards_pane.text

    @property
    def dialog(self):
        return self.app.screen.query_one(Pane).text

    @property
    def status(self):
        return str(self.main.status.content)

    @property
    def keys(self):
        return self.main.rows.keys

    @property
    def sessions(self):
        return [key.partition(":")[0] for key in self.keys]

    @property
    def cursor(self):
        return self.main.rows.cursor


@contextmanager
def opened(
    size=(80, 24), claude="claude", data_dirs=None, clock=time.time, folder=None, settled=True
):
    app = RetrofitWatch(data_dirs, folder or default_folder(), claude, clock)
    loop = asyncio.new_event_loop()
    steps = asyncio.Queue()

    async def serve():
        """One task runs every step: Textual keeps the active app in a context variable."""
        while step := await steps.get():
            work, result = step
            try:
                result.set_result(await work)
            except Exception as error:
                result.set_exception(error)

    def run(work):
        result = loop.create_future()
        steps.put_nowait((work, result))
        return loop.run_until_complete(result)

    server = loop.create_task(serve())
    stack = AsyncExitStack()
    try:
        user = User(app, run(stack.enter_async_context(app.run_test(size=size))), run)
        if settled:
            user.settle()
        yield user
    finally:
        try:
            run(stack.aclose())
        finally:
            steps.put_nowait(None)
            loop.run_until_complete(server)
            loop.run_until_complete(loop.shutdown_default_executor())
            loop.close()
