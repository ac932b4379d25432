"""The interface that every reader has, and tolerant access to the JSON that agents write."""

import hashlib
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Protocol

import orjson

from ....models.records import Transcript

Record = dict[str, Any]
LENIENT = json.JSONDecoder(strict=False)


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


def parsed(data: bytes | str) -> Record:
    """The JSON object that `data` starts with, or an empty one."""
    try:
        return table(orjson.loads(data))
    except orjson.JSONDecodeError:  # orjson refuses lone surrogates, stray bytes and anything after the object
        text = data if isinstance(data, str) else data.decode("utf-8-sig", "replace")
    try:
        return table(LENIENT.raw_decode(text.lstrip("\0 \t\r\n"))[0])
    except (ValueError, RecursionError):
        return {}


def records(path: Path, skip: tuple[bytes, ...] = ()) -> Iterator[Record]:
    """The objects of a JSON Lines file. Broken lines, and lines that start with one of `skip`, are left out."""
    with path.open("rb", buffering=1 << 16) as lines:
        for line in lines:
            if not line.startswith(skip) and (record := parsed(line)):
                yield record


def seconds(timestamp: object) -> float:
    """An ISO time as seconds since the epoch, or 0."""
    try:
        moment = datetime.fromisoformat(string(timestamp))
    except ValueError:
        return 0.0
    return max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), 0.0)


def derived_id(*parts: object) -> str:
    """A stable id for something that has none, shaped like a UUID."""
    code = hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()
    return f"{code[:8]}-{code[8:12]}-{code[12:16]}-{code[16:20]}-{code[20:32]}"
