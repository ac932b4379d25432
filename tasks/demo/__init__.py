"""The model-written sample history that `thrice demo` runs through the real pipeline."""

from .home import write_demo

__all__ = ["write_demo"]
