"""What a session can load, as its transcript names it."""

from __future__ import annotations

from retrofit_watch.system.paths import base_name


class Source(str):
    """Something that can be loaded: `skill:<folder>`, `command:<plugin:name>` or `kit:<name>`."""

    __slots__ = ()

    @property
    def kind(self) -> str:
        return self.partition(":")[0]

    @property
    def ref(self) -> str:
        return self.partition(":")[2]

    @property
    def name(self) -> str:
        if self.kind == "skill":
            return base_name(self.ref)
        return f"kit {self.ref}" if self.kind == "kit" else self.ref


NOTHING = Source("")
