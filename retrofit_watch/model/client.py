"""Asks the user's own `claude` one question, with no tools, files, hooks or saved transcript."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from retrofit_watch import UserError
from retrofit_watch.model import reply
from retrofit_watch.model.provider import Recipient
from retrofit_watch.model.reply import ModelReply
from retrofit_watch.model.request import ModelRequest
from retrofit_watch.system import disk, programs
from retrofit_watch.system.pausing import Pause, never_pause

TIME_LIMIT_SECONDS = 600
POLL_SECONDS = 0.05
MAX_OUTPUT_BYTES = 2 << 20

_VARIABLES = {
    # Without this, any `@path` in a transcript would send that file.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",
    "RETROFIT_WATCH": "off",  # A hook that an administrator manages would still run.
}
_FLAGS = (
    "-p",
    "--safe-mode",
    "--setting-sources",
    "user",
    "--tools",
    "",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--max-turns",
    "3",
    "--output-format",
    "json",
)


@dataclass(frozen=True)
class ClaudeClient:
    """The user's `claude` program and the model to ask through it."""

    program: list[str]  # the executable's path and any arguments that the user gave with it
    model: str = ""  # the model's name, or "" for the user's own default

    @classmethod
    def find(cls, command: str, model: str = "") -> ClaudeClient:
        """Return a client that runs `command`, or raise `UserError` if it is not installed."""
        program = programs.find(command)
        if program is None:
            raise UserError(
                f"`{command}` was not found. Install Claude Code, or name it with --claude COMMAND."
            )
        return cls(program, model)

    def start(self, request: ModelRequest, recipient: Recipient) -> ClaudeProcess:
        """Start a `claude` that sends the request to this recipient, and return without waiting."""
        argv = [*self.program, *_FLAGS]
        if self.model:
            argv += ["--model", self.model]
        argv += ["--json-schema", json.dumps(request.schema)]
        # These settings outrank all but an administrator's. With `verbose`, the output would be a
        # list of messages.
        settings = {"verbose": False, "env": {**recipient.routing_variables, **_VARIABLES}}
        # These go in files, because Windows' `claude.cmd` cuts an argument at the end of a line,
        # and because `ps` shows arguments.
        files = {"--settings": json.dumps(settings), "--system-prompt-file": request.prompt}
        recipient_variables = {name: value for name, value in recipient.variables.items() if value}
        environment = {**programs.environment(), **recipient_variables, **_VARIABLES}
        return ClaudeProcess(argv, files, environment, request.digest)

    def ask(
        self, request: ModelRequest, recipient: Recipient, pause: Pause = never_pause
    ) -> ModelReply:
        """Send a request and wait for the reply, calling `pause` between polls.

        `pause` can raise an exception to cancel the request.
        """
        process = self.start(request, recipient)
        try:
            while (model_reply := process.poll()) is None:
                pause()
                time.sleep(POLL_SECONDS)
            return model_reply
        finally:
            process.close()


class ClaudeProcess:
    """A running `claude`, which `close` ends and cleans up after.

    Its streams are unnamed temporary files, so that neither side ever waits for the other.
    """

    def __init__(
        self, argv: list[str], files: dict[str, str], environment: dict[str, str], input_text: str
    ) -> None:
        """Start the process in an empty folder, with `input_text` on its stdin.

        `files` maps a flag to the content of the temporary file that is passed with that flag.
        """
        with ExitStack() as stack:
            try:
                folder = Path(tempfile.mkdtemp(prefix="retrofit-watch-review-"))
                stack.callback(shutil.rmtree, folder, ignore_errors=True)
                (folder / "empty").mkdir()
                for flag, content in files.items():
                    path = folder / flag.removeprefix("--")
                    path.write_bytes(content.encode())
                    argv = [*argv, flag, str(path)]
                input_file = stack.enter_context(tempfile.TemporaryFile())
                self._output = stack.enter_context(tempfile.TemporaryFile())
                self._errors = stack.enter_context(tempfile.TemporaryFile())
                input_file.write(input_text.encode("utf-8", "replace"))
                input_file.seek(0)
                self._child = subprocess.Popen(
                    argv,
                    stdin=input_file,
                    stdout=self._output,
                    stderr=self._errors,
                    cwd=folder / "empty",
                    env=environment,
                    start_new_session=True,  # This lets its children be killed with it.
                )
            except (OSError, ValueError) as error:
                raise UserError(f"claude could not be started: {disk.explain(error)}") from None
            stack.callback(self._kill)
            self.close = stack.pop_all().close
        self._deadline = time.monotonic() + TIME_LIMIT_SECONDS

    def poll(self) -> ModelReply | None:
        """Return the reply, or None while `claude` is still working.

        Too much output, or too long a wait, gives a reply that holds a failure.
        """
        status = self._child.poll()
        streams = (self._output, self._errors)
        if any(os.fstat(stream.fileno()).st_size > MAX_OUTPUT_BYTES for stream in streams):
            return ModelReply(failure=f"claude printed over {MAX_OUTPUT_BYTES >> 20} MiB")
        if status is None:
            if time.monotonic() > self._deadline:
                return ModelReply(failure=f"no answer in {TIME_LIMIT_SECONDS} s")
            return None
        for stream in streams:
            stream.seek(0)
        return reply.parse_reply(status, self._output.read(), self._errors.read())

    def _kill(self) -> None:
        """Kill the process if it is still running, with its children except on Windows."""
        if self._child.poll() is None:
            with suppress(OSError):
                if sys.platform == "win32":
                    self._child.kill()
                else:
                    os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()
