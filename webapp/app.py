"""Builds the Flask app."""

import importlib
import pkgutil
from pathlib import Path
from typing import Any

from flask import Flask

from . import pages, security, views
from .cli import main

ROOT = Path(__file__).parent.parent
MAX_FORM_BYTES = 4_000_000


def build(config: dict[str, Any]) -> Flask:
    folders = {"template_folder": ROOT / "templates", "static_folder": ROOT / "static", "instance_path": str(ROOT)}
    app = Flask(__name__, **folders)
    app.config.update(MAX_CONTENT_LENGTH=MAX_FORM_BYTES, MAX_FORM_MEMORY_SIZE=MAX_FORM_BYTES, **config)
    security.protect(app)
    pages.prepare(app)
    for module in pkgutil.iter_modules(views.__path__):
        app.register_blueprint(importlib.import_module(f"{views.__name__}.{module.name}").blueprint)
    for command in main.commands.values():
        app.cli.add_command(command)
    return app
