"""Takes the place of `claude` in the demo: it shows the brief, and spends no tokens."""

import json
import re
import sys
from pathlib import Path


def main() -> None:
    prompt = re.fullmatch(r"Read the brief at (.+) and hold .*", sys.argv[-1])
    if prompt:
        brief = Path(prompt[1]).read_text(encoding="utf-8")
        print(brief)
        found = re.findall(
            r"^## Pattern (\w+) of `(.+?)`.*?^Summary: `+(.+?)`+$", brief, re.M | re.S
        )
        lessons = [
            {"pattern": id_, "skill": skill, "kind": "pitfall", "evidence": summary}
            | {"prevents": "A real retro names the failure here", "fix": "and here, what worked"}
            for id_, skill, summary in found[:1]
        ]
        Path(prompt[1]).with_name("result.json").write_text(json.dumps({"lessons": lessons}))
    try:
        input("The demo runs no `claude`. Above is the brief that it would get. Press Enter.")
    except (EOFError, KeyboardInterrupt):
        print()


if __name__ == "__main__":
    main()
