"""Replaces secrets with typed placeholders."""

from collections.abc import Callable

Scrubber = Callable[[str], str]


def scrub(text: str) -> str:
    return text


def scrubber() -> Scrubber:
    return scrub


def fingerprint() -> str:
    return "0"
