"""Installs this checkout into a fresh environment, as a user would, without needing the network."""

import shutil
import site
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCE = ("models", "tasks", "webapp", "templates", "static")


def tracked():
    listed = subprocess.run(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, capture_output=True, text=True)
    return [name for name in listed.stdout.splitlines() if (ROOT / name).is_file()]


def copy_checkout(folder):
    """A copy to build in, so that no build leaves files in the checkout or finds stale ones there."""
    for name in tracked():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    return folder


def uv(*args):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", "--no-cache", "--offline", *map(str, args)], check=True)


def build_wheel(folder):
    uv("build", "--wheel", "--no-build-isolation", "--python", sys.executable, copy_checkout(folder))
    return next(folder.glob("dist/*.whl"))


def install(requirement, folder):
    """Returns the environment's bin folder. It borrows the dependencies, but not the editable Thrice, from ours."""
    uv("venv", "--python", sys.executable, folder)
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(site.getsitepackages()[0])
    uv("pip", "install", "--no-deps", "--no-build-isolation", "--compile-bytecode", "--python", folder, requirement)
    return folder / "bin"
