"""Defines the one type for whatever steers a run: a skill, command, agent, kit or `CLAUDE.md`.

The hook imports this module, so it uses neither `dataclasses` nor `enum`.
"""

from __future__ import annotations

from retrofit_watch.system.paths import base_name, parts

SKILL = "skill"
COMMAND = "command"
AGENT = "agent"
KIT = "kit"
INSTRUCTIONS = "instructions"
KINDS = (SKILL, COMMAND, AGENT, KIT, INSTRUCTIONS)
INSTRUCTIONS_FILE = "CLAUDE.md"
SKILL_FILE = "SKILL.md"
KIT_FINDINGS = "TODO.md"
PROSE = (".md", ".txt", ".mdx", ".rst")  # the files that can hold steps


class Source:
    """One copy of a skill, command, agent or kit. Two copies of a skill are two sources.

    | `kind`         | `path`     | `root`            | `entry`         |
    |----------------|------------|-------------------|-----------------|
    | skill          | its folder | the same          | `SKILL.md`      |
    | command, agent | its file   | the file's folder | the file's name |
    | kit            | its repo   | the same          | `TODO.md`       |
    | instructions   | their repo | the same          | `CLAUDE.md`     |

    `owner` is the kit that the source is part of. The hook knows a kit and a plugin's command by
    name alone. Such a source has no path, and the owner of such a command is its plugin.
    """

    __slots__ = ("entry", "key", "kind", "name", "owner", "path", "root")

    def __init__(self, kind: str, path: str = "", owner: str = "", name: str = "") -> None:
        self.kind = kind
        self.path = path
        self.owner = owner
        self.root = path
        self.entry = ""
        self.name = name
        if kind == SKILL:
            self.entry = SKILL_FILE
            self.name = base_name(path)
        elif kind == KIT:
            self.entry = KIT_FINDINGS
            self.name = f"kit {owner}"
        elif kind == INSTRUCTIONS:
            self.entry = self.name = INSTRUCTIONS_FILE
        elif path:
            self.entry = base_name(path)
            self.name = _derive_name(kind, path)
            self.root = path[: -len(self.entry) - 1]
        # The key is the form in which a source is stored.
        if path and owner:
            self.key = f"{kind}@{owner}:{path}"
        elif kind:
            self.key = f"{kind}:{path or name or owner}"
        else:
            self.key = ""

    @classmethod
    def for_skill(cls, folder: str) -> Source:
        """Return the source for the skill in `folder`."""
        return cls(SKILL, folder)

    @classmethod
    def for_kit(cls, name: str, repo: str = "") -> Source:
        """Return the source for a kit, whose repo may be unknown."""
        return cls(KIT, repo, name)

    @classmethod
    def for_instructions(cls, repo: str) -> Source:
        """Return the source for the instruction files of a checkout, which may have none."""
        return cls(INSTRUCTIONS, repo)

    @classmethod
    def for_plugin_command(cls, name: str) -> Source:
        """Return the source for a command that is known only by its name, `plugin:command`."""
        return cls(COMMAND, "", name.partition(":")[0], name)

    @classmethod
    def from_key(cls, key: str) -> Source:
        """Rebuild a source from its stored key. A key of an unknown kind gives `NOTHING`."""
        head, _, rest = key.partition(":")
        kind, _, owner = head.partition("@")
        if kind == KIT and not owner:
            return cls.for_kit(rest)
        if kind == COMMAND and not (rest.endswith(".md") and base_name(rest) != rest):
            return cls.for_plugin_command(rest)
        return cls(kind, rest, owner) if kind in KINDS else NOTHING

    @property
    def kit(self) -> str:
        """The name of the kit that this source is or is part of, or "" if there is none."""
        return "" if self.is_pathless_command else self.owner

    @property
    def is_pathless_command(self) -> bool:
        """Whether this source is a `plugin:command` whose file is not known."""
        return self.kind == COMMAND and not self.path

    @property
    def is_one_file(self) -> bool:
        """Whether this source is a command or an agent whose file is known."""
        return self.kind in (COMMAND, AGENT) and bool(self.path)

    @property
    def entry_path(self) -> str:
        """The path of the source's entry file, such as its `SKILL.md`."""
        return self.path_of(self.entry)

    def path_of(self, name: str) -> str:
        """Return the path of one of the source's files, in the style of the system it came from."""
        if self.is_one_file or not self.path:
            return self.path
        separator = "\\" if "\\" in self.root and "/" not in self.root else "/"
        return self.root.rstrip(separator) + separator + name.replace("/", separator)

    def with_path(self, path: str) -> Source:
        """Return a source of the same kind and owner at another path."""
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


def _derive_name(kind: str, path: str) -> str:
    """Return the name that the user types for a file: `commands/git/sync.md` is `git:sync`."""
    names = parts(path.removesuffix(".md")) or [""]
    if kind == COMMAND:
        for index in reversed(range(len(names) - 1)):
            if names[index] == "commands":
                return ":".join(names[index + 1 :])
    return names[-1]


NOTHING = Source("")  # stands for no source, and is the only one that is false
