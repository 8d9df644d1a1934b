"""Converts dataclasses to JSON and back by their fields' types, for the store and for exports.

A field's name is thus part of the stored format. A new field with a default needs no migration.
"""

from __future__ import annotations

import dataclasses
import typing
from collections.abc import Callable
from enum import Enum
from functools import cache, lru_cache
from typing import Any, TypeVar

from retrofit_watch.queue.entry import tally_from_json
from retrofit_watch.signals.due_for_retro import Tally
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch

T = TypeVar("T")

MALFORMED = (LookupError, TypeError, ValueError, AttributeError)
MAX_NUMBER = 1 << 63
LAST_MOMENT = 1 << 32  # the limit for floats, all of which are times


class UnknownValue(ValueError):
    """A document has an enum value, such as a card's kind, that only another release knows."""


def encode(value: Any) -> Any:
    """Convert a stored value, with all that it contains, to plain JSON data."""
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, (tuple, list, frozenset)):
        items = sorted(value) if type(value) is frozenset else value
        return [encode(item) for item in items]
    if isinstance(value, (Watch, Tally)):
        return value.as_json()
    if isinstance(value, Source):
        return value.key
    if isinstance(value, Enum):
        return value.value
    fields = value if isinstance(value, dict) else vars(value)
    return {name: encode(field) for name, field in fields.items()}


def decode(kind: type[T], document: Any) -> T:
    """Build a value of this type from JSON data.

    Raise one of `MALFORMED` if the data is not what `encode` writes.
    """
    value: T = _make_decoder(typing.cast(Any, kind))(document)
    return value


def map_strings(document: Any, change: Callable[[str], str]) -> Any:
    """Return a copy of a JSON document, with `change` applied to every string but the keys."""
    if isinstance(document, dict):
        return {name: map_strings(value, change) for name, value in document.items()}
    if isinstance(document, list):
        return [map_strings(item, change) for item in document]
    return change(document) if isinstance(document, str) else document


@cache
def _make_decoder(kind: Any) -> Callable[[Any], Any]:
    """Make the function that checks JSON data and builds a value of this type from it."""
    origin = typing.get_origin(kind)
    arguments = typing.get_args(kind)
    if origin is typing.Union:  # The only unions are `Optional` ones.
        decode_present = _make_decoder(arguments[0])
        return lambda value: None if value is None else decode_present(value)
    if origin is dict:
        decode_value = _make_decoder(arguments[1])
        return lambda value: {name: decode_value(item) for name, item in value.items()}
    if origin:
        decode_item = _make_decoder(arguments[0])
        return lambda value: origin(map(decode_item, _require_type(list, value)))
    if dataclasses.is_dataclass(kind):
        return _make_dataclass_decoder(kind)
    if issubclass(kind, Enum):
        return lambda value: _decode_enum(kind, _require_type(str, value))
    return _SIMPLE_DECODERS[kind]


def _make_dataclass_decoder(kind: Any) -> Callable[[Any], Any]:
    """Make the function that builds a dataclass from a JSON object, ignoring unknown keys."""
    decoders = {name: _make_decoder(hint) for name, hint in typing.get_type_hints(kind).items()}

    def decode_dataclass(document: Any) -> Any:
        fields = {
            name: decoders[name](value) for name, value in document.items() if name in decoders
        }
        return kind(**fields)

    return decode_dataclass


def _require_type(kind: type, value: Any) -> Any:
    """Return the value if it is of this type, or else raise `TypeError`."""
    if not isinstance(value, kind):
        raise TypeError(f"not a {kind.__name__}")
    return value


def _decode_enum(kind: type[Enum], value: str) -> Enum:
    """Return the enum's member with this value, or else raise `UnknownValue`."""
    try:
        return kind(value)
    except ValueError:
        raise UnknownValue(value) from None


def _require_below(limit: int, number: Any) -> Any:
    """Return the number if it is at least 0 and below the limit, or else raise `ValueError`."""
    if not 0 <= number < limit:
        raise ValueError("out of range")
    return number


# Thousands of cards share a few sources.
_decode_source = lru_cache(maxsize=1024)(Source.from_key)
_SIMPLE_DECODERS: dict[type, Callable[[Any], Any]] = {
    str: lambda value: _require_type(str, value),
    bool: lambda value: _require_type(bool, value),
    int: lambda value: _require_below(MAX_NUMBER, _require_type(int, value)),
    float: lambda value: float(_require_below(LAST_MOMENT, value)),
    Source: lambda value: _decode_source(_require_type(str, value)),
    Tally: tally_from_json,
    Watch: lambda value: tally_from_json(value).watch,
}
