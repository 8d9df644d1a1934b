"""The one type for whatever steers a run: a skill, a command, an agent or a kit.

The hook imports this, so it uses neither `dataclasses` nor `enum`.
"""

from __future__ import annotations

from retrofit_watch.system.paths import base_name, parts

SKILL, COMMAND, AGENT, KIT = KINDS = "skill", "command", "agent", "kit"
SKILL_FILE = "SKILL.md"
KIT_FINDINGS = "TODO.md"


class Source:
    """Some files in one place, and whose they are. Two copies of a skill are two sources.

    | `kind`         | `path`     | `root`            | `entry`         |
    |----------------|------------|-------------------|-----------------|
    | skill          | its folder | the same          | `SKILL.md`      |
    | command, agent | its file   | the file's folder | the file's name |
    | kit            | its repo   | the same          | `TODO.md`       |

    `owner` is the kit that it is part of. The hook knows a kit and a plugin's command by name
    alone. Those have no path, and the owner of such a command is its plugin.
    """

    __slots__ = ("entry", "key", "kind", "name", "owner", "path", "root")

    def __init__(self, kind: str, path: str = "", owner: str = "", name: str = "") -> None:
        self.kind, self.path, self.owner = kind, path, owner
        self.root, self.entry, self.name = path, "", name
        if kind == SKILL:
            self.entry, self.name = SKILL_FILE, base_name(path)
        elif kind == KIT:
            self.entry, self.name = KIT_FINDINGS, f"kit {owner}"
        elif path:
            self.entry, self.name = base_name(path), _typed_name(kind, path)
            self.root = path[: -len(self.entry) - 1]
        # The form in which it is stored.
        if path and owner:
            self.key = f"{kind}@{owner}:{path}"
        else:
            self.key = f"{kind}:{path or name or owner}" if kind else ""

    @classmethod
    def of_skill(cls, folder: str) -> Source:
        return cls(SKILL, folder)

    @classmethod
    def of_kit(cls, name: str, repo: str = "") -> Source:
        return cls(KIT, repo, name)

    @classmethod
    def of_plugin_command(cls, name: str) -> Source:
        """Make one from `plugin:command`."""
        return cls(COMMAND, "", name.partition(":")[0], name)

    @classmethod
    def from_key(cls, key: str) -> Source:
        head, _, rest = key.partition(":")
        kind, _, owner = head.partition("@")
        if kind == KIT and not owner:
            return cls.of_kit(rest)
        if kind == COMMAND and not (rest.endswith(".md") and base_name(rest) != rest):
            return cls.of_plugin_command(rest)
        return cls(kind, rest, owner) if kind in KINDS else NOTHING

    @property
    def kit(self) -> str:
        """The name of the kit that it is, or is part of."""
        return "" if self.is_a_plugins_command else self.owner

    @property
    def is_a_plugins_command(self) -> bool:
        """Whether it is a `plugin:command` whose file is not known."""
        return self.kind == COMMAND and not self.path

    @property
    def is_one_file(self) -> bool:
        return self.kind in (COMMAND, AGENT) and bool(self.path)

    @property
    def entry_path(self) -> str:
        return self.path_of(self.entry)

    def path_of(self, name: str) -> str:
        """Join a file's name to the root, which may have been written on another system."""
        if self.is_one_file or not self.path:
            return self.path
        separator = "\\" if "\\" in self.root and "/" not in self.root else "/"
        return self.root.rstrip(separator) + separator + name.replace("/", separator)

    def at(self, path: str) -> Source:
        """Return the same kind of thing in another place."""
        return Source(self.kind, path, self.owner)

    def __bool__(self) -> bool:
        return bool(self.key)

    def __eq__(self, other: object) -> bool:
        return type(other) is Source and self.key == other.key

    def __lt__(self, other: Source) -> bool:
        return self.key < other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"Source({self.key!r})"


def _typed_name(kind: str, path: str) -> str:
    """Name a file as the user would: `commands/git/sync.md` is `git:sync`."""
    names = parts(path.removesuffix(".md")) or [""]
    if kind == COMMAND and "commands" in names[:-1]:
        depth = names[:-1][::-1].index("commands") + 1
        return ":".join(names[-depth:])
    return names[-1]


NOTHING = Source("")
