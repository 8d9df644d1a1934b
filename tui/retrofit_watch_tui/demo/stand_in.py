"""Takes the place of `claude` in the demo: it shows the brief, and spends no tokens."""

import re
import sys
from pathlib import Path


def main() -> None:
    prompt = re.fullmatch(r"Read the brief at (.+) and hold .*", sys.argv[-1])
    if prompt:
        print(Path(prompt[1]).read_text(encoding="utf-8"))
    try:
        input("The demo runs no `claude`. Above is the brief that it would get. Press Enter.")
    except (EOFError, KeyboardInterrupt):
        print()


if __name__ == "__main__":
    main()
