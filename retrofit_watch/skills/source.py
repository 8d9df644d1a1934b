"""What a session can load, as its transcript names it."""

from __future__ import annotations

from retrofit_watch.system.paths import base_name, parts


class Source(str):
    """Something that can be loaded: `skill:<folder>`, `command:<plugin:name>` or `kit:<name>`.

    On the reading side, a command or an agent whose file was found is `skill:<file>`.
    """

    __slots__ = ()

    @property
    def kind(self) -> str:
        return self.partition(":")[0]

    @property
    def ref(self) -> str:
        return self.partition(":")[2]

    @property
    def definition(self) -> tuple[str, list[str]]:
        """`command` or `agent`, and its path below their folder. For a skill, neither."""
        names = parts(self.ref.removesuffix(".md")) if self.endswith(".md") else []
        for at in reversed(range(len(names) - 1)):
            if names[at] in ("commands", "agents", "skills"):
                return (names[at][:-1], names[at + 1 :]) if names[at] != "skills" else ("", [])
        return "", []

    @property
    def name(self) -> str:
        if self.kind == "skill":
            kind, names = self.definition
            return (
                ":".join(names) if kind == "command" else names[-1] if kind else base_name(self.ref)
            )
        return f"kit {self.ref}" if self.kind == "kit" else self.ref


NOTHING = Source("")
