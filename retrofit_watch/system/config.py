"""Reads `retrofit-watch.json`, which says which skills are the user's own."""

from __future__ import annotations

import json

from retrofit_watch import UserError
from retrofit_watch.system import disk, jsonl, paths

MAX_BYTES = 1 << 20

DEFAULT_LISTS = {
    "owners": ["j0ruge", "JRC-Brasil", "chewiesoft"],
    "marketplaces": ["chewiesoft-marketplace"],
    "kits": ["sdd"],
    "include": [],
    "exclude": [],
    "deny_roots": [],
}
KEYS = (*DEFAULT_LISTS, "unattended")


class Config:
    """The settings in force, with `warnings` about any unknown keys in the file."""

    def __init__(self) -> None:
        self.owners = DEFAULT_LISTS["owners"]
        self.marketplaces = DEFAULT_LISTS["marketplaces"]
        self.kits = DEFAULT_LISTS["kits"]
        self.include = DEFAULT_LISTS["include"]
        self.exclude = DEFAULT_LISTS["exclude"]
        self.deny_roots = DEFAULT_LISTS["deny_roots"]
        self.unattended = "queue"
        self.warnings: list[str] = []

    def as_json(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in KEYS}


def load() -> Config:
    """Read the config, or return the defaults if there is no file.

    A file that cannot be understood raises `UserError`, and never gives the defaults.
    """
    path = paths.config_file()
    try:
        content = disk.read_bytes(path, MAX_BYTES)
    except FileNotFoundError:
        return Config()
    except OSError as error:
        raise UserError(disk.explain(error)) from None
    return _parse_config(path, content)


def _parse_pairs(path: str, content: bytes) -> tuple[tuple[str, object], ...]:
    """Parse the config into its keys and values, or raise a `UserError` that names the line."""
    try:
        # Objects become tuples of pairs, so that a key given twice can be seen.
        pairs = json.loads(content, object_pairs_hook=tuple)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}:{line}: not UTF-8; save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            return ()
        raise UserError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise UserError(f"{path}:1: not valid JSON: a value is too deep or too long") from None
    if not isinstance(pairs, tuple):
        raise UserError(f'{path}:1: must be one JSON object, such as {{"owners": ["you"]}}')
    return pairs


def _parse_config(path: str, content: bytes) -> Config:
    """Build a `Config` from the file's content, or raise a `UserError` that lists its mistakes."""

    def cite_key(key: str) -> str:
        """Return `path:line: "key"` for a message, without the line if the key is not found."""
        before, match, _ = content.rpartition(jsonl.dump(key))
        if not match:
            return f"{path}: {json.dumps(key)}"
        line = before.count(b"\n") + 1
        return f"{path}:{line}: {json.dumps(key)}"

    config = Config()
    mistakes = []
    seen = set()
    for key, value in _parse_pairs(path, content):
        if key not in KEYS:
            if len(config.warnings) < 20:
                config.warnings.append(f"{cite_key(key)} is an unknown key; use {', '.join(KEYS)}")
        elif key in seen:
            raise UserError(f"{cite_key(key)} is given twice; keep one")
        else:
            seen.add(key)
            try:
                parsed = _parse_unattended(value) if key == "unattended" else _parse_names(value)
                setattr(config, key, parsed)
            except ValueError as mistake:
                mistakes.append(f"{cite_key(key)} {mistake}")
    if mistakes:
        raise UserError("\n".join(mistakes + config.warnings))
    return config


def _parse_unattended(value: object) -> str:
    """Return the value of `unattended` as "queue" or "off", or raise `ValueError`."""
    if isinstance(value, str) and value.strip().lower() in ("queue", "off"):
        return value.strip().lower()
    raise ValueError('must be "queue" or "off"')


def _parse_names(value: object) -> list[str]:
    """Return a string or a list of strings as a list of trimmed names, or raise `ValueError`."""
    if isinstance(value, str):
        if "," in value:
            raise ValueError('is one string with a comma; write a list, such as ["a", "b"]')
        value = [value]
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return [item.strip() for item in value if item.strip()]
    raise ValueError('must be a list of strings, such as ["a", "b"]')
