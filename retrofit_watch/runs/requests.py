"""Whether a prompt asks for something, and its words for telling that another asks the same."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

MAX_CHARS = 200  # what users repeat is short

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


def length_in_words(prompt: str) -> int:
    """A word of a script with no spaces has about two characters."""
    return len(re.findall(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+", prompt[:MAX_CHARS]))


def likenesses(words: tuple[str, ...]) -> set[tuple[str, ...]]:
    """The request itself, and without any one word. At least two words stay."""
    found = {words}
    for at, word in enumerate(words):
        # A word of a script with no spaces has a few characters.
        for size in (1, 2) if _IS_UNSPACED(word) else (1,):
            if len(rest := words[:at] + words[at + size :]) >= (4 if _IS_UNSPACED(word) else 2):
                found.add(rest)
    return found


def _spaced(text: str) -> str:
    return "".join(f"{each} " for each in words_of(text))


@cache
def _assent() -> re.Pattern[str]:
    return re.compile(f"(?:{'|'.join(map(_spaced, _ASSENTS.split(',')))})*")
