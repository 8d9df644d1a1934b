"""How to read a transcript. Apart from `collect`, whose rules take long to import."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from retrofit_watch.system import jsonl

if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Parser


class Options(NamedTuple):
    parse: Parser = jsonl.parse
    pause: Callable[[], object] = bool  # called often; it may sleep, or raise to cancel
    nearby_calls: bool = False
    is_local: bool = True  # if not, no path in the transcript is opened
