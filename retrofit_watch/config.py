"""`retrofit-watch.json`: which skills are the user's own."""

from __future__ import annotations

import json

from retrofit_watch import Problem, paths, storage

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
    """Read the config. A file that cannot be understood is a `Problem`, never the defaults."""
    path = paths.config_file()
    try:
        content = storage.read_bytes(path, MAX_BYTES)
    except FileNotFoundError:
        return Config()
    except OSError as error:
        raise Problem(storage.explain(error)) from None
    return _validate(path, _decode(path, content))


def _decode(path: str, content: bytes) -> str:
    utf16 = content[:2] in (b"\xff\xfe", b"\xfe\xff")
    encoding = "utf-16" if utf16 else "utf-8-sig"
    if not utf16 and b"\0" in content[:2]:
        encoding = "utf-16-le" if content[0] else "utf-16-be"
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Problem(f"{path}:{line}: not UTF-8 or UTF-16; save the file as UTF-8") from None


def _validate(path: str, source: str) -> Config:
    try:
        # Objects become tuples of pairs, so that a key given twice can be seen.
        pairs = json.loads(source if source.strip() else "{}", object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        raise Problem(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise Problem(f"{path}:1: not valid JSON: a value is too deep or too long") from None
    if not isinstance(pairs, tuple):
        raise Problem(f'{path}:1: must be one JSON object, such as {{"owners": ["you"]}}')

    def at(key: str) -> str:
        line = source.count("\n", 0, max(source.rfind(f'"{key}"'), 0)) + 1
        return f"{path}:{line}: {json.dumps(key)}"

    config = Config()
    mistakes = []
    seen = set()
    for key, value in pairs:
        if key not in KEYS:
            if len(config.warnings) < 20:
                config.warnings.append(f"{at(key)} is an unknown key; use {', '.join(KEYS)}")
        elif key in seen:
            raise Problem(f"{at(key)} is given twice; keep one")
        else:
            seen.add(key)
            try:
                setattr(config, key, _switch(value) if key == "unattended" else _names(value))
            except ValueError as mistake:
                mistakes.append(f"{at(key)} {mistake}")
    if mistakes:
        raise Problem("\n".join(mistakes + config.warnings))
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
