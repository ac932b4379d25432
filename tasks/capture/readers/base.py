"""The interface that every reader has, and tolerant access to the JSON that agents write."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import orjson

from ....models.errors import ThriceError
from ....models.records import Transcript

Record = dict[str, Any]
LENIENT = json.JSONDecoder(strict=False)
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
OPENING = re.compile(r"[\s\0\ufeff]*+(?=\{)")
HEAD = 20  # the lines in which a format must show itself
MOST_MB = 256  # for a line, and for a file that is read whole


class UnknownFormatError(ThriceError):
    """No reader can read this file."""


class Reader(Protocol):
    """A module that reads one agent's files. It neither scrubs nor cuts."""

    def sessions(self) -> Iterator[Path]:
        """The session files in the agent's history folder."""
        ...

    def companions(self, path: Path) -> list[Path]:
        """The other files that a session's turns come from. Found without reading any."""
        ...

    def peek(self, path: Path) -> Transcript | None:
        """The session without its turns, or None if the file is in another format."""
        ...

    def fill(self, path: Path, session: Transcript) -> None:
        """Add the turns to what `peek` returned."""
        ...


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def table(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def texts(content: object) -> list[str]:
    """The text of a message, which is a string or a list of blocks."""
    if isinstance(content, str):
        return [content]
    return [text for block in tables(content) if (text := string(block.get("text"))) and not block.get("thought")]


def inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def _objects(data: bytes | str) -> list[object]:
    try:
        return [orjson.loads(data)]
    except orjson.JSONDecodeError:  # orjson refuses lone surrogates, stray bytes and anything after the object
        text = data if isinstance(data, str) else data.decode("utf-8", "replace")
    found, position = [], 0
    with suppress(ValueError, RecursionError):
        while start := OPENING.match(text, position):
            value, position = LENIENT.raw_decode(text, start.end())
            found.append(value)
    return found


def parsed(data: bytes | str) -> Record:
    """The JSON object that `data` starts with, or an empty one."""
    return next(iter(tables(_objects(data))), {})


def _too_big(path: Path, part: str) -> UnknownFormatError:
    return UnknownFormatError(f"{path} cannot be read: {part} is over {MOST_MB} MB. Split it or leave it out.")


def records(path: Path, skip: tuple[bytes, ...] = (), lines: int | None = None) -> Iterator[Record]:
    """The objects of a JSON Lines file. Broken lines, and lines that start with one of `skip`, are left out."""
    most = MOST_MB << 20
    with path.open("rb") as file:
        for line in islice(iter(lambda: file.readline(most), b""), lines):
            if len(line) == most:
                raise _too_big(path, "one of its lines")
            if not line.startswith(skip):
                yield from tables(_objects(line))


def whole_file(path: Path) -> bytes:
    if path.stat().st_size > MOST_MB << 20:
        raise _too_big(path, "it")
    return path.read_bytes()


def seconds(timestamp: object) -> float:
    """An ISO time as seconds since the epoch, or 0."""
    try:
        moment = datetime.fromisoformat(string(timestamp))
    except ValueError:
        return 0.0
    return max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), 0.0)


def derived_id(*parts: object) -> str:
    """A stable id for something that has none, shaped like a UUID."""
    text = unicodedata.normalize("NFC", "\0".join(map(str, parts)))
    code = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return f"{code[:8]}-{code[8:12]}-{code[12:16]}-{code[16:20]}-{code[20:32]}"
