"""Dataclasses to JSON and back, by their fields' types: for the store, and for exports.

A field's name is thus part of the stored format. A new field with a default needs no migration.
"""

from __future__ import annotations

import dataclasses
import typing
from collections.abc import Callable
from enum import Enum
from functools import cache, lru_cache
from typing import Any, TypeVar

from retrofit_watch.queue.entry import tally_of
from retrofit_watch.signals.tally import Tally
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch

T = TypeVar("T")

MALFORMED = (LookupError, TypeError, ValueError, AttributeError)
MAX_NUMBER = 1 << 63
LAST_MOMENT = 1 << 32  # every float is a time


class UnknownValue(ValueError):
    """A word, such as a card's kind, that only another release knows."""


def encode(value: Any) -> Any:
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, (tuple, list, frozenset)):
        return [encode(each) for each in (sorted(value) if type(value) is frozenset else value)]
    if isinstance(value, (Watch, Tally)):
        return value.as_json()
    if isinstance(value, Source):
        return value.key
    if isinstance(value, Enum):
        return value.value
    fields = value if isinstance(value, dict) else vars(value)
    return {name: encode(each) for name, each in fields.items()}


def decode(kind: type[T], document: Any) -> T:
    """One of `MALFORMED` means that `encode` did not write this."""
    value: T = _decoder(typing.cast(Any, kind))(document)
    return value


def with_texts(document: Any, change: Callable[[str], str]) -> Any:
    """The document, with this done to every string in it."""
    if isinstance(document, dict):
        return {name: with_texts(each, change) for name, each in document.items()}
    if isinstance(document, list):
        return [with_texts(each, change) for each in document]
    return change(document) if isinstance(document, str) else document


@cache
def _decoder(kind: Any) -> Callable[[Any], Any]:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Union:
        present = _decoder(parts[0])
        return lambda value: None if value is None else present(value)
    if origin is dict:
        of_value = _decoder(parts[1])
        return lambda value: {name: of_value(each) for name, each in value.items()}
    if origin:
        of_item = _decoder(parts[0])
        return lambda value: origin(map(of_item, _of_type(list, value)))
    if dataclasses.is_dataclass(kind):
        fields = {name: _decoder(each) for name, each in typing.get_type_hints(kind).items()}
        build: Any = kind
        return lambda value: build(**{n: fields[n](v) for n, v in value.items() if n in fields})
    if issubclass(kind, Enum):
        return lambda value: _member(kind, _of_type(str, value))
    return _PLAIN[kind]


def _of_type(kind: type, value: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"not a {kind.__name__}")
    return value


def _member(kind: type[Enum], word: str) -> Enum:
    try:
        return kind(word)
    except ValueError:
        raise UnknownValue(word) from None


def _below(limit: int, number: Any) -> Any:
    if not 0 <= number < limit:
        raise ValueError("out of range")
    return number


_source = lru_cache(maxsize=1024)(Source.from_key)  # thousands of cards share a few
_PLAIN: dict[type, Callable[[Any], Any]] = {
    str: lambda value: _of_type(str, value),
    bool: lambda value: _of_type(bool, value),
    int: lambda value: _below(MAX_NUMBER, _of_type(int, value)),
    float: lambda value: float(_below(LAST_MOMENT, value)),
    Source: lambda value: _source(_of_type(str, value)),
    Tally: tally_of,
    Watch: lambda value: tally_of(value).watch,
}
