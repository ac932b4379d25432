"""The SessionStart and SessionEnd hook: `python -I -S hook.py DATA_FOLDER AGENT`.

It leaves a note, starts a worker if none is running, and exits 0 whatever happens. The agent waits for it, so it
imports little, never opens the database, and cannot import Thrice.
"""

import fcntl
import json
import os
import sys
import time

# The worker serves every project, so it gets nothing else of this project's environment.
PASSED = (
    *("HOME", "USER", "LOGNAME", "PATH", "LANG", "LC_ALL", "TZ", "XDG_CACHE_HOME", "DBUS_SESSION_BUS_ADDRESS"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "THRICE_EMBEDDING_MODEL", "THRICE_WEIGHTS", "THRICE_READY_RUNS"),
    *("THRICE_SECRET_PATTERNS", "THRICE_MEMORY_RESERVE_MB"),
)
MAX_PAYLOAD = 1 << 20


def folder(home: str, name: str) -> str:
    os.makedirs(home, 0o700, exist_ok=True)
    os.makedirs(path := os.path.join(home, name), 0o700, exist_ok=True)
    return path


def leave(home: str, note: dict[str, object]) -> None:
    path = os.path.join(folder(home, "spool"), f"{time.time_ns()}-{os.getpid()}")
    with open(f"{path}.tmp", "w", encoding="ascii") as file:
        file.write(json.dumps(note))
    os.rename(f"{path}.tmp", f"{path}.json")


def ring(home: str) -> None:
    """Wake the running worker. If it does not hear, it finds the note within a second."""
    try:
        os.write(os.open(os.path.join(home, "locks", "bell"), os.O_WRONLY | os.O_NONBLOCK), b".")
    except OSError:
        pass


def start_worker(home: str) -> None:
    lock = os.open(os.path.join(folder(home, "locks"), "worker"), os.O_WRONLY | os.O_CREAT)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return ring(home)
    if os.fork():
        return
    # The child inherits the lock, so that fifty hooks at once start one worker.
    try:
        os.setsid()
        os.chdir(home)
        nothing = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nothing, stream)
        os.closerange(3, lock)
        os.closerange(lock + 1, 256)
        os.set_inheritable(lock, True)
        environment = {name: os.environ[name] for name in PASSED if name in os.environ} | {"THRICE_HOME": home}
        command = [sys.executable, "-P", "-m", "thrice.webapp", "worker", "--inherited-lock", str(lock)]
        os.execve(sys.executable, command, environment)
    finally:
        os._exit(0)


def places(cwd: str) -> set[str]:
    """A folder, and the checkouts around it up to its own repo. A project further up is another project."""
    found = {cwd}
    while cwd != os.sep and not os.path.isdir(os.path.join(cwd, ".git")):
        if os.path.exists(os.path.join(cwd := os.path.dirname(cwd), ".git")):
            found.add(cwd)
    return found


def announce(home: str, cwd: str) -> None:
    """Show this project's line, once. A `systemMessage` goes to the person; plain output would go to the model."""
    notices, here = folder(home, "notices"), places(os.path.realpath(cwd))
    for name in os.listdir(notices):
        if name.endswith(".json"):
            with open(path := os.path.join(notices, name), encoding="utf-8") as file:
                notice = json.load(file)
            if here.intersection(notice["paths"]):
                os.unlink(path)
                print(json.dumps({"systemMessage": notice["line"]}), flush=True)
                return


def main(home: str = "", agent: str = "claude") -> None:
    home = os.path.abspath(os.path.expanduser(home or os.environ.get("THRICE_HOME") or "~/.thrice"))
    payload = json.loads(sys.stdin.buffer.read(MAX_PAYLOAD))
    starting = payload["hook_event_name"] == "SessionStart"
    off = os.environ.get("THRICE_OFF", "").lower() not in ("", "0", "false", "no", "off")
    cwd, path = str(payload.get("cwd") or ""), str(payload.get("transcript_path") or "")
    session = str(payload.get("session_id") or "")
    leave(home, {"agent": agent, "session": session, "path": path, "cwd": cwd, "starting": starting, "off": off})
    if off:
        return
    start_worker(home)
    if starting and cwd and not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk"):
        announce(home, cwd)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:3])
    finally:
        os._exit(0)  # a lost note loses nothing: the next sweep finds the session
