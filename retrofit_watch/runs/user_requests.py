"""Whether a prompt asks for something, and its words for telling that another asks the same."""

from __future__ import annotations

import re
import unicodedata
import zlib
from functools import cache
from typing import NamedTuple

MAX_CHARS = 200  # what users repeat is short

_BASE, _MODULUS = (1 << 32) + 15, (1 << 61) - 1
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # scripts
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
_IS_UNSPACED = re.compile(rf"[{_UNSPACED}]").fullmatch
# A prompt of nothing but these only lets the agent go on, or thanks it.
_ASSENTS = """
    y, yes, yeah, yep, yup, n, no, nope, ok, okay, k, sure, go, on, ahead, for, do, it, that, both,
    all, please, pls, lets, proceed, continue, keep, going, next, approve, approved, lgtm, look,
    looks, sound, sounds, good, great, fine, nice, done, perfect, cool, right, correct, agree,
    agreed, thank, thanks, you, thx, alright, got, thats, a lot, very much, option,
    a, b, c, d, e, 0,
    sim, não, nao, pode, segue, seguir, continua, continuar, isso, certo, beleza, obrigado,
    obrigada, valeu, por, favor, si, sí, vale, dale, sigue, adelante, gracias,
    oui, non, daccord, vas, merci, ja, nein, mach, weiter, danke, bitte, sì, vai, grazie,
    tak, nie, evet, hayır, tamam,
    نعم, لا,
    हाँ, नहीं,
    да, нет, ок, давай, продолжай, хорошо, спасибо,
    네, 예, 응, 좋아, 좋아요, 계속, 진행, 진행해, 감사합니다,
    はい, いいえ, お願い, します, 続けて, 進めて, ください, 了解, です, ありがとう,
    好, 是, 对, 的, 吧, 行, 嗯, 谢, 可以, 继续, 繼續
"""


def words_of(prompt: str) -> tuple[str, ...]:
    """Without case, marks or numbers. In a script with no spaces, each character is a word."""
    text = re.sub(r"\d+", "0", unicodedata.normalize("NFKC", prompt).casefold())
    text = re.sub("['\u2019]", "", text)
    kept = (each if unicodedata.category(each)[0] in "LNM" else " " for each in text)
    return tuple(_WORD.findall("".join(kept)))


def asks(text: str) -> bool:
    return bool(re.search(r"\?(?![\w-]+=)|[？؟]", text))  # not in a URL


def is_a_request(prompt: str, reply: str) -> bool:
    """`reply` is what the agent had said last. A question in return is no answer to one."""
    ending = " ".join(reply.strip().split("\n\n")[-2:])[-600:]
    is_an_answer = asks(ending) and not asks(prompt)
    if is_an_answer or re.match(r"/[\w:-]+(?!\S)", prompt):
        return False
    return not _assent().fullmatch(_spaced(prompt[:MAX_CHARS]))


def new_lines(prompt: str, first: str) -> str:
    """Take out the lines that a runner repeats from its first prompt, unless none is left."""
    known = set(map(str.strip, first.split("\n")))
    news = "\n".join(line for line in prompt.split("\n") if line.strip() not in known)
    return news.strip() or prompt


def length_in_words(prompt: str) -> int:
    """A word of a script with no spaces has about two characters."""
    return len(re.findall(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+", prompt[:MAX_CHARS]))


class RequestDigest(NamedTuple):
    """Stands for some words, so that a long request need not be copied for each of its words."""

    size: int
    digest: int


def likenesses(words: tuple[str, ...]) -> list[RequestDigest]:
    """Digest the request itself, and then without any one word. At least two words stay."""
    # The words are the digits of a number, so any of them can be taken out by arithmetic.
    heads, powers = [0], [1]
    for word in words:
        heads.append((heads[-1] * _BASE + zlib.crc32(word.encode()) + 1) % _MODULUS)
        powers.append(powers[-1] * _BASE % _MODULUS)
    found = [RequestDigest(len(words), heads[-1])]
    for at, word in enumerate(words):
        # A word of a script with no spaces has a few characters.
        sizes, least = ((1, 2), 4) if _IS_UNSPACED(word) else ((1,), 2)
        for size in sizes:
            if at + size <= len(words) and len(words) - size >= least:
                removed = (heads[at + size] - heads[at]) * powers[len(words) - at - size]
                found.append(RequestDigest(len(words) - size, (heads[-1] - removed) % _MODULUS))
    return found


def _spaced(text: str) -> str:
    return "".join(f"{each} " for each in words_of(text))


@cache
def _assent() -> re.Pattern[str]:
    return re.compile(f"(?:{'|'.join(map(_spaced, _ASSENTS.split(',')))})*")
