"""What the library and the program raise."""

from collections.abc import Sequence
from enum import IntEnum


class Status(IntEnum):
    """As ktune.h describes them."""

    INVALID = 1
    NOT_FOUND = 2
    UNSUPPORTED = 3
    OVER_LIMIT = 4
    OUT_OF_MEMORY = 5
    BAD_TABLE = 6
    COMPILE_FAILED = 7
    DRIVER_ERROR = 8
    DEVICE_LOST = 9
    IO_ERROR = 10


class Error(Exception):
    """A failure of the library, which has a status, or of the program, which has none."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = None if status is None else Status(status)


def choice(word: object, words: Sequence[object]) -> int:
    """Its number among them, as the library counts it."""
    if word not in words:
        raise Error(f"{word!r} is none of {', '.join(map(repr, words))}", Status.INVALID)
    return words.index(word)
