"""Text as search sees it, the same on every database: no case, no accents, CJK in pairs."""

import unicodedata

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"([{_UNSPACED}]+)|([[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+)", regex.V1)
_ACCENT = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\ufe00-\ufe0f]")
# Normalising sorts each run of marks in quadratic time. A slice ends at a space, if one is near.
_SLICE = regex.compile(r".{1,200}\S{0,100}", regex.S)
_STROKED = str.maketrans("øłđı", "oldi")  # Unicode does not take these apart
_LONGEST = 64


def plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    return "".join(map(_bare, _SLICE.findall(text))).translate(_STROKED)


def _bare(text: str) -> str:
    apart = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", _ACCENT.sub("", apart))


def words_of(text: str, *, query: bool = False) -> list[str]:
    """The distinct words. A script without spaces gives each character with the one after it."""
    words: list[str] = []
    for chunk in dict.fromkeys(plain(text).split()):
        if chunk.isascii() and chunk.isalnum():
            words.append(chunk[:_LONGEST])
            continue
        for run, word in _WORD.findall(chunk):
            if word:
                words.append(word[:_LONGEST])
                continue
            words += (run[i : i + 2] for i in range(len(run) - 1))
            if not query or len(run) == 1:
                words += run
    return list(dict.fromkeys(words))


def excerpt(text: str, word: str, width: int = 120) -> str:
    """The stretch of `text` around a word, or nothing if the word is not there."""
    for line in text.splitlines():
        if (at := (bare := plain(line)).find(word)) >= 0:
            start = max(0, at * len(line) // len(bare) - width // 3)
            cut = " ".join(line[start : start + width].split())
            return "…" * (start > 0) + cut + "…" * (start + width < len(line))
    return ""
