"""Installed skills: their files, use, effect and health."""
