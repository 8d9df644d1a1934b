"""`retrofit-watch.json`: which skills are the user's own."""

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
    """The settings in force. `warnings` names what the file holds and the settings ignore."""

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
    """Read the config. A file that cannot be understood is a `UserError`, never the defaults."""
    path = paths.config_file()
    try:
        content = disk.read_bytes(path, MAX_BYTES)
    except FileNotFoundError:
        return Config()
    except OSError as error:
        raise UserError(disk.explain(error)) from None
    return _validate(path, content)


def _pairs(path: str, content: bytes) -> tuple[tuple[str, object], ...]:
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


def _validate(path: str, content: bytes) -> Config:
    def at(key: str) -> str:
        before, found, _ = content.rpartition(jsonl.dump(key))
        line = before.count(b"\n") + 1
        return f"{path}{f':{line}' if found else ''}: {json.dumps(key)}"

    config = Config()
    mistakes = []
    seen = set()
    for key, value in _pairs(path, content):
        if key not in KEYS:
            if len(config.warnings) < 20:
                config.warnings.append(f"{at(key)} is an unknown key; use {', '.join(KEYS)}")
        elif key in seen:
            raise UserError(f"{at(key)} is given twice; keep one")
        else:
            seen.add(key)
            try:
                setattr(config, key, _switch(value) if key == "unattended" else _names(value))
            except ValueError as mistake:
                mistakes.append(f"{at(key)} {mistake}")
    if mistakes:
        raise UserError("\n".join(mistakes + config.warnings))
    return config


def _switch(value: object) -> str:
    if isinstance(value, str) and value.strip().lower() in ("queue", "off"):
        return value.strip().lower()
    raise ValueError('must be "queue" or "off"')


def _names(value: object) -> list[str]:
    if isinstance(value, str):
        if "," in value:
            raise ValueError('is one string with a comma; write a list, such as ["a", "b"]')
        value = [value]
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return [item.strip() for item in value if item.strip()]
    raise ValueError('must be a list of strings, such as ["a", "b"]')
