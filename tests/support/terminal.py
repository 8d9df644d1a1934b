"""A program in a real pty, read as a person would read it."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time

import pyte

_KEYBOARD_PROTOCOL = re.compile(rb"\x1b\[[<>=?][\d;]*[um]")  # pyte would print it


class Terminal:
    def __init__(self, argv, env=None, cwd=None, size=(80, 24)):
        self.screen = pyte.Screen(*size)
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)
        self._master, self._slave = pty.openpty()
        fcntl.ioctl(self._slave, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.initial_settings = self.settings()
        env = {**(env or os.environ), "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        self.process = subprocess.Popen(
            list(map(str, argv)),
            stdin=self._slave,
            stdout=self._slave,
            stderr=self._slave,
            env={key: value for key, value in env.items() if key not in ("COLUMNS", "LINES")},
            cwd=cwd,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self._slave)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def settings(self):
        return termios.tcgetattr(self._slave)

    def send(self, keys):
        os.write(self._master, keys.encode())

    def read(self, seconds):
        """The bytes that arrive next, not shown on `screen`."""
        ready = select.select([self._master], [], [], seconds)[0]
        return os.read(self._master, 1 << 16) if ready else b""

    def pump(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            chunk = self.read(left)
            self.raw += chunk
            self._stream.feed(_KEYBOARD_PROTOCOL.sub(b"", chunk))

    def until(self, condition, patience=40):
        deadline = time.monotonic() + patience
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting; the screen shows:\n{self.text}"
            self.pump(0.05)

    def expect(self, text):
        self.until(lambda: text in self.text)

    def exit_status(self):
        self.until(lambda: self.process.poll() is not None)
        self.pump(0.05)
        return self.process.returncode
