"""Copies text to the system's clipboard.

Many terminals ignore a request to copy, and none says whether it did.
"""

import os
import shutil
import subprocess
from contextlib import suppress

# Each program, the variable that shows its display to be there, and the encoding that it reads.
_PROGRAMS = (
    (["pbcopy"], "", "utf-8"),
    (["wl-copy"], "WAYLAND_DISPLAY", "utf-8"),
    (["xclip", "-selection", "clipboard"], "DISPLAY", "utf-8"),
    (["xsel", "--clipboard", "--input"], "DISPLAY", "utf-8"),
    (["clip.exe"], "", "utf-16-le"),  # in WSL too; it would paste a byte order mark
    (["termux-clipboard-set"], "", "utf-8"),
)


def copy(text: str) -> bool:
    """Copy the text with the first clipboard program that works, and tell whether any did."""
    for (name, *arguments), display, encoding in _PROGRAMS:
        if display and not os.environ.get(display):
            continue
        program = shutil.which(name)
        if not program:
            continue
        with suppress(OSError, subprocess.SubprocessError):
            subprocess.run(
                [program, *arguments],
                input=text.encode(encoding, "replace"),
                # A pipe would never close, since these programs stay behind to serve the text.
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "LC_CTYPE": "UTF-8"} if name == "pbcopy" else None,
                timeout=3,
                check=True,
            )
            return True
    return False
