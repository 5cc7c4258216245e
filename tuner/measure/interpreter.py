"""Serves python.c's calls, over the socket that is its standard input.

A request is a run of items, each after its length: a line of words, the file's name, the
function's, the source, and the bytes of each argument. The words are the function's role, the
value of FE_INEXACT, and KIND:TYPE for each argument. A reply has 1,024 bytes, which are its ending
and a message, and then the bytes of each result unless the function raised.
"""

import ctypes
import functools
import linecache
import socket
import struct
import sys
import traceback
from collections.abc import Callable
from typing import Any

RAISED, ROUNDED, EXACT = range(3)
LINK = socket.socket(fileno=0).makefile("rwb")
LIBM = ctypes.CDLL("libm.so.6")


def receive() -> bytes:
    length = LINK.read(8)
    if not length:
        sys.exit()
    return LINK.read(struct.unpack("Q", length)[0])


@functools.cache
def load(file: str, entry: str, source: str) -> Callable[..., Any]:
    linecache.cache[file] = (len(source), None, source.splitlines(True), file)
    names: dict[str, Any] = {"__name__": "ktune_function", "__file__": file}
    exec(compile(source, file, "exec"), names)
    if entry not in names:
        raise NameError(f"{file} defines no '{entry}'")
    function: Callable[..., Any] = names[entry]
    return function


def store(returned: Any, results: list[Any]) -> None:
    import numpy

    values = returned if isinstance(returned, tuple) else (returned,)
    if len(values) != len(results):
        raise ValueError(f"it returned {len(values)} arrays for {len(results)} results")
    for value, result in zip(map(numpy.asarray, values), results):
        if value.size != result.size or value.dtype.kind not in "biu" + result.dtype.kind:
            raise ValueError(
                f"it returned {value.size} of {value.dtype} for {result.size} of {result.dtype}"
            )
        result[:] = value.reshape(-1)


def complaint_of(verdict: Any) -> bytes:
    if isinstance(verdict, str):
        return verdict.encode()
    return b"" if verdict is None or verdict else b"it returned False"


def call(words: list[str], texts: list[str], items: list[bytes]) -> tuple[int, list[Any]]:
    import numpy  # here, so that its absence is reported

    role, inexact, *described = words
    args: list[Any] = []
    results: list[Any] = []
    for word, item in zip(described, items):
        kind, name = word.replace("bf16", "u16").split(":")
        array = numpy.frombuffer(item, f"{name[0]}{int(name[1:]) // 8}")
        if kind == "result":
            results.append(array := array.copy())
        args.append(array.item() if kind == "scalar" and array.size == 1 else array)
    function = load(*texts)
    with numpy.errstate(all="ignore"):
        LIBM.feclearexcept(int(inexact))
        if role == "judge":
            room = results[0].size
            results = [complaint_of(function(*args[:-1]))[:room].ljust(room, b"\0")]
        elif (returned := function(*args)) is not None:
            store(returned, results)
        return ROUNDED if LIBM.fetestexcept(int(inexact)) else EXACT, results


def serve() -> None:
    words = receive().decode().split()
    texts = [receive().decode(errors="replace") for _ in range(3)]
    items = [receive() for _ in words[2:]]
    message = ""
    try:
        ending, results = call(words, texts, items)
    except BaseException as error:
        ending, results = RAISED, []
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != "<string>"]
        lines = traceback.format_list(frames) + traceback.format_exception_only(error)
        message = "".join(lines).rstrip()
    LINK.write(struct.pack("B1023s", ending, message.encode(errors="replace")[-800:]))
    LINK.writelines(results)
    LINK.flush()


while True:
    serve()
