"""One question to the user's own `claude`: no tools, no files, no hooks and no transcript."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from retrofit_watch import Problem
from retrofit_watch.review import reply
from retrofit_watch.review.reply import Reply
from retrofit_watch.review.request import Request
from retrofit_watch.system import disk, programs

TIME_LIMIT_SECONDS = 600
POLL_SECONDS = 0.05
MAX_OUTPUT_BYTES = 2 << 20

_SETTINGS = {
    "verbose": False,  # or the output is a list of messages
    # With attachments, any `@path` in a transcript would send that file.
    "env": {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_MAX_RETRIES": "2"},
}
_FLAGS = (
    *("-p", "--safe-mode", "--setting-sources", "user", "--tools", "", "--strict-mcp-config"),
    *("--disable-slash-commands", "--no-session-persistence", "--max-turns", "3"),
    *("--output-format", "json", "--settings", json.dumps(_SETTINGS)),
)


@dataclass(frozen=True)
class Client:
    program: list[str]
    model: str = ""  # by default, the user's own choice

    @classmethod
    def find(cls, command: str, model: str = "") -> Client:
        program = programs.find(command)
        if program is None:
            raise Problem(
                f"`{command}` was not found. Install Claude Code, or name it with --claude COMMAND."
            )
        return cls(program, model)

    def start(self, request: Request) -> Call:
        asked = "--system-prompt", request.prompt, "--json-schema", json.dumps(request.schema)
        model = ["--model", self.model] if self.model else []
        return Call([*self.program, *_FLAGS, *model, *asked], request.digest)

    def ask(self, request: Request, pause: Callable[[], object] = bool) -> Reply:
        call = self.start(request)
        try:
            while (answered := call.poll()) is None:
                pause()
                time.sleep(POLL_SECONDS)
            return answered
        finally:
            call.close()


class Call:
    """A running `claude`. Its streams are nameless files, so that neither side ever waits."""

    def __init__(self, argv: list[str], text: str) -> None:
        with ExitStack() as stack:
            folder = tempfile.mkdtemp(prefix="retrofit-watch-review-")
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            given, self._output, self._errors = (
                stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)
            )
            given.write(text.encode("utf-8", "replace"))
            given.seek(0)
            try:
                self._child = subprocess.Popen(
                    argv,
                    stdin=given,
                    stdout=self._output,
                    stderr=self._errors,
                    cwd=folder,
                    env={**programs.environment(), "RETROFIT_WATCH": "off"},  # for a managed hook
                    start_new_session=True,  # so that all that it starts can be ended with it
                )
            except (OSError, ValueError) as error:
                raise Problem(f"claude could not be started: {disk.explain(error)}") from None
            stack.callback(self._end)
            self.close = stack.pop_all().close
        self._deadline = time.monotonic() + TIME_LIMIT_SECONDS

    def poll(self) -> Reply | None:
        """None while it is at work."""
        status, streams = self._child.poll(), (self._output, self._errors)
        if any(os.fstat(each.fileno()).st_size > MAX_OUTPUT_BYTES for each in streams):
            return Reply(failure=f"claude printed over {MAX_OUTPUT_BYTES >> 20} MiB")
        if status is None:
            is_late = time.monotonic() > self._deadline
            return Reply(failure=f"no answer in {TIME_LIMIT_SECONDS} s") if is_late else None
        for each in streams:
            each.seek(0)
        return reply.of(status, self._output.read(), self._errors.read())

    def _end(self) -> None:
        if self._child.poll() is None:
            with suppress(OSError):
                if sys.platform == "win32":
                    self._child.kill()
                else:
                    os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()
