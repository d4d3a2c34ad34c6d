"""What a binary imports, and whether it exports a name, found the way that the loader finds them.

A large runtime exports hundreds of thousands of symbols, so nothing here walks them all in Python.
"""

import functools
import operator
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from bazelwheel.elf import relocations
from bazelwheel.elf.reader import Elf, Tag

_STB_GLOBAL = 1
_FIRST_NAMED_VERSION = 2
_HASH_MASK = 0xFFFFFFFF
_HASH_START = 5381
_POWERS_OF_33 = [pow(33, exponent, _HASH_MASK + 1) for exponent in range(512)]


class Import(NamedTuple):
    name: str
    version: str | None = None
    library: str | None = None
    """The library in which the linker found that version."""


def imports(elf: Elf) -> dict[Import, int]:
    """The symbols that must come from elsewhere, each with its index. Weak ones may stay absent."""
    needs = {
        need.number: (elf.name(need.name), elf.name(need.library)) for need in elf.version_needs()
    }
    return {
        Import(elf.name(symbol.name), *needs.get(elf.version_number(index), ())): index
        for index, symbol in elf.undefined_symbols()
        if symbol.info >> 4 == _STB_GLOBAL
    }


def bound_among(elf: Elf, wanted: Collection[Import]) -> set[Import]:
    """Those that a relocation refers to. The loader never looks for the others."""
    used = relocations.symbols(elf)
    return {each for each, index in imports(elf).items() if each in wanted and index in used}


class Finder:
    """Looks up imports in binaries, and hashes each name only once."""

    def __init__(self) -> None:
        self._hash = functools.cache(_gnu_hash)

    def exported_among(self, elf: Elf, wanted: Iterable[Import]) -> set[Import]:
        versions = {number: elf.name(name) for number, name in elf.defined_versions()}
        found = set()
        for each, index in self._candidates(elf, wanted):
            symbol = elf.dynamic_symbol(index)
            if not symbol.section or elf.name(symbol.name) != each.name:
                continue
            if not each.version or not versions:
                found.add(each)
            elif (number := elf.version_number(index)) >= _FIRST_NAMED_VERSION:
                if versions.get(number) == each.version:
                    found.add(each)
            elif each.version in versions.values():
                found.add(each)
        return found

    def _candidates(self, elf: Elf, wanted: Iterable[Import]) -> Iterator[tuple[Import, int]]:
        """Each import with the indexes of the symbols that may have its name."""
        table = elf.table(Tag.GNU_HASH)
        if table is None:
            yield from _by_reading_all(elf, wanted)
            return
        bucket_count, first_index, filter_words = elf.unpack("III", table)
        buckets = table + 16 + filter_words * elf.bits // 8
        chains = buckets + 4 * (bucket_count - first_index)
        word, data = elf.layout("I").unpack_from, elf.data
        for each in wanted if bucket_count else ():
            hashed = self._hash(each.name)
            (index,) = word(data, buckets + 4 * (hashed % bucket_count))
            while index:
                # The lowest bit marks the end of a bucket, and the rest are the symbol's hash.
                (chained,) = word(data, chains + 4 * index)
                if chained | 1 == hashed | 1:
                    yield each, index
                index = 0 if chained & 1 else index + 1


def _by_reading_all(elf: Elf, wanted: Iterable[Import]) -> Iterator[tuple[Import, int]]:
    indexes: dict[str, list[int]] = {}
    for index, symbol in enumerate(elf.dynamic_symbols()):
        indexes.setdefault(elf.name(symbol.name), []).append(index)
    return ((each, index) for each in wanted for index in indexes.get(each.name, ()))


def _gnu_hash(name: str) -> int:
    """For each byte, hash = hash * 33 + byte. As a sum of products, that loop runs in C."""
    data, hashed, step = name.encode(errors="surrogateescape"), _HASH_START, len(_POWERS_OF_33) - 1
    for start in range(0, len(data), step):
        part = data[start : start + step]
        products = map(operator.mul, part[::-1], _POWERS_OF_33)
        hashed = (hashed * _POWERS_OF_33[len(part)] + sum(products)) & _HASH_MASK
    return hashed
