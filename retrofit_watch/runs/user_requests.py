"""Tells whether a prompt asks for something, and digests it to match prompts that ask the same."""

from __future__ import annotations

import re
import unicodedata
import zlib
from functools import cache
from typing import NamedTuple

MAX_CHARS = 200  # the requests that users repeat are short

_BASE = (1 << 32) + 15
_MODULUS = (1 << 61) - 1
# The scripts that put no spaces between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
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
    """Split a prompt into words, without case or punctuation, and with every number as 0.

    In a script with no spaces, each character is a word.
    """
    text = re.sub(r"\d+", "0", unicodedata.normalize("NFKC", prompt).casefold())
    text = re.sub("['\u2019]", "", text)
    kept = (char if unicodedata.category(char)[0] in "LNM" else " " for char in text)
    return tuple(_WORD.findall("".join(kept)))


def has_question(text: str) -> bool:
    """Tell whether a text has a question mark, other than in a URL's query."""
    return bool(re.search(r"\?(?![\w-]+=)|[？؟]", text))


def is_a_request(prompt: str, reply: str) -> bool:
    """Tell whether a prompt asks for something, rather than being an answer, assent or command.

    `reply` is what the agent had said last.
    """
    ending = " ".join(reply.strip().split("\n\n")[-2:])[-600:]
    is_an_answer = has_question(ending) and not has_question(
        prompt
    )  # a question in return is no answer
    if is_an_answer or re.match(r"/[\w:-]+(?!\S)", prompt):
        return False
    return not _compile_assent_pattern().fullmatch(_normalize(prompt[:MAX_CHARS]))


def without_repeated_lines(prompt: str, first_prompt: str) -> str:
    """Return a prompt without the lines that a runner repeats from its first prompt.

    If no line would be left, return the whole prompt.
    """
    repeated = {line.strip() for line in first_prompt.split("\n")}
    remaining = "\n".join(line for line in prompt.split("\n") if line.strip() not in repeated)
    return remaining.strip() or prompt


def length_in_words(prompt: str) -> int:
    """Count the words in the first `MAX_CHARS` characters of a prompt.

    In a script with no spaces, two characters count as a word.
    """
    return len(re.findall(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+", prompt[:MAX_CHARS]))


class RequestDigest(NamedTuple):
    """The number and hash of some words, which saves copying a request for each of its words."""

    size: int
    digest: int


def digest_variants(words: tuple[str, ...]) -> list[RequestDigest]:
    """Digest a request whole, and then with each word left out in turn. At least two words stay."""
    # The words are the digits of a number, so any of them can be taken out by arithmetic.
    prefix_hashes = [0]
    powers = [1]
    for word in words:
        prefix_hashes.append((prefix_hashes[-1] * _BASE + zlib.crc32(word.encode()) + 1) % _MODULUS)
        powers.append(powers[-1] * _BASE % _MODULUS)
    whole_hash = prefix_hashes[-1]
    digests = [RequestDigest(len(words), whole_hash)]
    for start, word in enumerate(words):
        # In a script with no spaces, each character is an item, and a real word has one or two.
        is_unspaced = _IS_UNSPACED(word)
        gap_sizes = (1, 2) if is_unspaced else (1,)
        min_left = 4 if is_unspaced else 2
        for gap_size in gap_sizes:
            end = start + gap_size
            words_left = len(words) - gap_size
            if end <= len(words) and words_left >= min_left:
                removed = (prefix_hashes[end] - prefix_hashes[start]) * powers[len(words) - end]
                digests.append(RequestDigest(words_left, (whole_hash - removed) % _MODULUS))
    return digests


def _normalize(text: str) -> str:
    """Return the words of a text, each followed by one space."""
    return "".join(f"{word} " for word in words_of(text))


@cache
def _compile_assent_pattern() -> re.Pattern[str]:
    """Compile a pattern that matches a normalized text of nothing but assents."""
    alternatives = "|".join(_normalize(assent) for assent in _ASSENTS.split(","))
    return re.compile(f"(?:{alternatives})*")
