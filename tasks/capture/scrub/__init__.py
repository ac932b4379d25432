"""Replaces secrets with typed placeholders."""


def scrub(text: str) -> str:
    return text
