"""Find a few words in a block of text, in either case, at a small share of the cost of parsing it."""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array

_LOWER_CASE = 0x20
"""The bit that makes a letter lower case. Digits, spaces and most signs have it already."""
_STEM_LETTERS = 3
_STRIDE = 2**17
"""Bytes compared at once, so that they stay in the processor's cache."""


class Word(NamedTuple):
    text: str
    may_follow_words: bool = False
    leads_words: bool = False


def word_places(data: bytes, words: Collection[Word], stems: Collection[str]) -> list[int]:
    """Where the words begin, in order, unless as JSON's keys. Each holds one of the `stems`, of three letters."""
    # A search for one byte is so quick that a table of numbers costs next to nothing.
    has = cache(lambda letter: ord(letter) in data or ord(letter.upper()) in data)
    sought = {stem: [w for w in words if stem in w.text and all(map(has, stem + w.text))] for stem in stems}
    text = np.frombuffer(data, np.uint8)
    found: set[int] = set()
    for stem, places in _stem_places(text, [stem for stem in stems if sought[stem]]).items():
        for word in sought[stem] if places.size else []:
            found.update(_whole_words(text, places - word.text.index(stem), word).tolist())
    return sorted(found)


def _stem_places(text: Array, stems: list[str]) -> dict[str, Array]:
    places = {stem: [np.empty(0, np.intp)] for stem in stems}
    letters = set("".join(stems))
    for start in range(0, len(text) if stems else 0, _STRIDE):
        part = text[start : start + _STRIDE + _STEM_LETTERS - 1] | _LOWER_CASE
        holds = {letter: part == ord(letter) for letter in letters}
        for stem in stems:
            first, second, third = (holds[letter] for letter in stem)
            matches = first[:-2] & second[1:-1]
            matches &= third[2:]
            if matches.any():
                places[stem].append(start + np.flatnonzero(matches))
    return {stem: np.concatenate(parts) for stem, parts in places.items()}


def _whole_words(text: Array, starts: Array, word: Word) -> Array:
    def byte_at(offset: int) -> Array:
        places = starts + offset
        return np.where((places >= 0) & (places < len(text)), text.take(places, mode="clip"), ord("\n"))

    def letter_at(offset: int) -> Array:
        lower = byte_at(offset) | _LOWER_CASE
        return np.asarray((lower >= ord("a")) & (lower <= ord("z")))

    end = len(word.text)
    # Most places are inside longer words, so that test goes first.
    before = text.take(starts - 1, mode="clip") | _LOWER_CASE
    starts = starts[(before < ord("a")) | (before > ord("z")) | (starts == 0)]
    for offset, letter in enumerate(word.text):
        if not starts.size:
            return np.asarray(starts)
        starts = starts[byte_at(offset) | _LOWER_CASE == ord(letter)]
    is_joined = letter_at(end) | (byte_at(end) == ord("_")) | (byte_at(-1) == ord("_"))
    is_key = (byte_at(end) == ord('"')) & (byte_at(end + 1) == ord(":"))
    follows_word = letter_at(-2) & (byte_at(-1) == ord(" "))
    has_space = byte_at(end) == ord(" ")
    ends_rightly = has_space if word.leads_words else ~(has_space & letter_at(end + 1))
    return np.asarray(starts[ends_rightly & ~is_joined & ~is_key & (word.may_follow_words | ~follows_word)])
