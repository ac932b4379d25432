"""Requests to GitHub and the catalog. An answer is size-limited data, kept only in the cache under its URL's hash."""

import hashlib
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx

from ...models.disk import data_path, write_whole
from ...models.errors import NotFoundError, ThriceError

HOUR, WEEK = 3600, 7 * 86400
KEPT = 30 * 86400
MAX_BYTES = 10_000_000  # GitHub cuts a tree at 7 MB
SECONDS = 30  # for one answer
LONGEST_WAIT = 10  # for a rate limit to pass
TRIES = 3


class UnreachableError(ThriceError):
    """The service is down, or is limiting us: further calls are pointless for now."""


class Service:
    def __init__(self, name: str, url: str, offline: bool, token: str = "", limit_hint: str = "") -> None:
        self.name, self.url, self.offline, self.limit_hint = name, url.rstrip("/"), offline, limit_hint
        self._headers = {"User-Agent": "thrice"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._client: httpx.Client | None = None
        self._down: UnreachableError | None = None

    def close(self) -> None:
        if self._client:
            self._client.close()
            for path in _cached("").parent.iterdir():
                if path.stat().st_mtime < time.time() - KEPT:
                    path.unlink(missing_ok=True)

    def get(self, path: str, fresh: float, read: Callable[[Any], Any]) -> Any:
        """What `read` makes of the JSON at a path. A cached answer serves while it is fresh, or if nothing else can."""
        file = _cached(self.url + path)
        if file.exists() and (self.offline or time.time() - file.stat().st_mtime < fresh):
            return json.loads(file.read_bytes())
        if self.offline:
            raise NotFoundError(f"{self.url}{path} is not in the cache. Run once without --offline.")
        try:
            content = self._fetch(path)
        except UnreachableError as error:
            self._down = error
            if file.exists():
                return json.loads(file.read_bytes())
            raise
        try:
            value = read(json.loads(content))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise ThriceError(f"{self.name} sent an answer that Thrice cannot read, for {path}.") from error
        write_whole(file, json.dumps(value))
        return value

    def _fetch(self, path: str) -> bytes:
        if self._down:
            raise self._down
        try:
            # httpx drops the token when a redirect leaves the origin, and would send loopback through a proxy.
            remote = urlsplit(self.url).hostname not in ("127.0.0.1", "localhost", "::1")
            self._client = self._client or httpx.Client(
                headers=self._headers, timeout=SECONDS, follow_redirects=True, max_redirects=5, trust_env=remote
            )
            for attempt in range(1, TRIES + 1):
                with self._client.stream("GET", self.url + path) as response:
                    if response.is_success:
                        return self._body(response)
                time.sleep(self._wait(response, path, attempt))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise UnreachableError(
                f"{self.name} could not be reached at {self.url} ({type(error).__name__})."
            ) from error
        raise AssertionError

    def _body(self, response: httpx.Response) -> bytes:
        content, deadline = bytearray(), time.monotonic() + SECONDS
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > MAX_BYTES or time.monotonic() > deadline:
                raise ThriceError(f"An answer from {self.name} took over {MAX_BYTES // 10**6} MB or {SECONDS} seconds.")
        return bytes(content)

    def _wait(self, response: httpx.Response, path: str, attempt: int) -> float:
        """Seconds until another try. Raises if there should be none."""
        status, headers = response.status_code, response.headers
        spent = headers.get("x-ratelimit-remaining") == "0"
        if status == 429 or (status == 403 and (spent or "retry-after" in headers)):
            after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
            wait = int(after) if after.isdecimal() else int(reset) - time.time() if spent and reset.isdecimal() else 60
            if wait <= LONGEST_WAIT and attempt < TRIES:
                return max(wait, 0)
            minutes = max(1, round(wait / 60))
            raise UnreachableError(f"{self.name}'s rate limit is used up. Try again in {minutes} min.{self.limit_hint}")
        if status >= 500 and attempt < TRIES:
            return attempt / 4
        if status in (404, 409, 422):
            raise NotFoundError(f"{self.name} has nothing at {path.partition('?')[0]}.")
        hint = " Check GITHUB_TOKEN." if status in (401, 403) and "Authorization" in self._headers else ""
        raise UnreachableError(f"{self.name} answered with status {status}.{hint}")


def github_token() -> str:
    token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise ThriceError("GITHUB_TOKEN holds characters that no token has. Copy it again.")
    return token


def _cached(url: str) -> Path:
    return data_path("cache", "assess", hashlib.sha256(url.encode()).hexdigest())
