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
from pathlib import Path

from retrofit_watch import UserError
from retrofit_watch.model import reply
from retrofit_watch.model.provider import Recipient
from retrofit_watch.model.reply import ModelReply
from retrofit_watch.model.request import ModelRequest
from retrofit_watch.system import disk, programs

TIME_LIMIT_SECONDS = 600
POLL_SECONDS = 0.05
MAX_OUTPUT_BYTES = 2 << 20

_VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or any `@path` in a transcript would send that file
    "CLAUDE_CODE_MAX_RETRIES": "2",
    "RETROFIT_WATCH": "off",  # for a managed hook
}
_FLAGS = (
    *("-p", "--safe-mode", "--setting-sources", "user", "--tools", "", "--strict-mcp-config"),
    *("--disable-slash-commands", "--no-session-persistence", "--max-turns", "3"),
    *("--output-format", "json"),
)


@dataclass(frozen=True)
class ClaudeClient:
    program: list[str]
    model: str = ""  # by default, the user's own choice

    @classmethod
    def find(cls, command: str, model: str = "") -> ClaudeClient:
        program = programs.find(command)
        if program is None:
            raise UserError(
                f"`{command}` was not found. Install Claude Code, or name it with --claude COMMAND."
            )
        return cls(program, model)

    def start(self, request: ModelRequest, recipient: Recipient) -> ClaudeProcess:
        """Start it for this recipient. Our settings outrank all but an administrator's."""
        model = ["--model", self.model] if self.model else []
        argv = [*self.program, *_FLAGS, *model, "--json-schema", json.dumps(request.schema)]
        # With `verbose`, the output would be a list of messages.
        settings = {"verbose": False, "env": {**recipient.choice, **_VARIABLES}}
        # In files, as Windows' `claude.cmd` cuts an argument at a line's end, and `ps` shows it.
        files = {"--settings": json.dumps(settings), "--system-prompt-file": request.prompt}
        given = {name: value for name, value in recipient.variables.items() if value}
        return ClaudeProcess(
            argv, files, {**programs.environment(), **given, **_VARIABLES}, request.digest
        )

    def ask(
        self, request: ModelRequest, recipient: Recipient, pause: Callable[[], object] = bool
    ) -> ModelReply:
        call = self.start(request, recipient)
        try:
            while (answered := call.poll()) is None:
                pause()
                time.sleep(POLL_SECONDS)
            return answered
        finally:
            call.close()


class ClaudeProcess:
    """A running `claude`. Its streams are nameless files, so that neither side ever waits."""

    def __init__(
        self, argv: list[str], files: dict[str, str], environment: dict[str, str], text: str
    ) -> None:
        """`files` has the content of each file by the flag that names it."""
        with ExitStack() as stack:
            try:
                folder = Path(tempfile.mkdtemp(prefix="retrofit-watch-review-"))
                stack.callback(shutil.rmtree, folder, ignore_errors=True)
                (folder / "empty").mkdir()
                for flag, content in files.items():
                    (folder / flag[2:]).write_bytes(content.encode())
                    argv = [*argv, flag, str(folder / flag[2:])]
                given, self._output, self._errors = (
                    stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)
                )
                given.write(text.encode("utf-8", "replace"))
                given.seek(0)
                self._child = subprocess.Popen(
                    argv,
                    stdin=given,
                    stdout=self._output,
                    stderr=self._errors,
                    cwd=folder / "empty",
                    env=environment,
                    start_new_session=True,  # so that all that it starts can be ended with it
                )
            except (OSError, ValueError) as error:
                raise UserError(f"claude could not be started: {disk.explain(error)}") from None
            stack.callback(self._end)
            self.close = stack.pop_all().close
        self._deadline = time.monotonic() + TIME_LIMIT_SECONDS

    def poll(self) -> ModelReply | None:
        """None while it is at work."""
        status, streams = self._child.poll(), (self._output, self._errors)
        if any(os.fstat(each.fileno()).st_size > MAX_OUTPUT_BYTES for each in streams):
            return ModelReply(failure=f"claude printed over {MAX_OUTPUT_BYTES >> 20} MiB")
        if status is None:
            is_late = time.monotonic() > self._deadline
            return ModelReply(failure=f"no answer in {TIME_LIMIT_SECONDS} s") if is_late else None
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
