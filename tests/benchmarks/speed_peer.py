"""skill-plus-plus in a scratch home, with a stand-in for its Ollama models that answers at once.

Where there is a choice it gets the cheaper one: the stand-in never cuts a session, since each piece would be matched
against every candidate again, and its memory guard is off.
"""

import json
import random
import shlex
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from speed_rig import Home, Page, timed, wait_until

REPLAY = Path(__file__).with_name("speed_replay.py")
DIMENSIONS = 768  # of nomic-embed-text
EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "SessionEnd")


class Models(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/embed":
            numbers = random.Random(asked["input"])
            answer = {"embeddings": [[round(numbers.uniform(-0.06, 0.06), 9) for _ in range(DIMENSIONS)]]}
        elif "yes or no" in asked.get("prompt", ""):
            answer = {"response": "no"}
        else:
            answer = {"response": "Changing the project's code\nChanged some files and ran the checks."}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *args):
        pass


class Peer(Home):
    def __init__(self, command, root, port):
        super().__init__(root, root / "data")
        self.command, self.python = command, command.with_name("python")
        options = {"ROOT": self.data, "OLLAMA": f"http://127.0.0.1:{port}", "AGENT": "false"}
        options |= {"MEMORY_GUARD": 0, "NOTIFY": 0}
        self.env |= {f"SKILL_PLUS_PLUS_{name}": str(value) for name, value in options.items()}

    def hooks(self):
        return dict.fromkeys(EVENTS, shlex.join([str(self.command), "hook"]))

    def settle(self):
        """It removes a session's file once the session is folded."""
        wait_until(lambda: not any(self.data.glob("sessions/*")), "skill-plus-plus to fold")

    def count(self):
        return len(list(self.data.glob("ledger/*.md")))

    def fill(self, count, transcripts):
        """Matching is off meanwhile, as it would take hours. The first fold after this embeds every candidate."""
        live = self.root / "live.jsonl"
        self.run(self.python, REPLAY, "fill", str(count), live, *transcripts, SKILL_PLUS_PLUS_MATCH="0")

    def fold(self, transcript):
        """Seconds from SessionEnd to folded, or None for a session in which it finds nothing to match."""
        end = self.run(self.python, REPLAY, "session", transcript, self.root / "live.jsonl").stdout
        before = self.count()
        seconds = timed(self.run, "sh", "-c", self.hooks()["SessionEnd"], stdin=end) + timed(self.settle)
        return seconds if self.count() > before else None

    @contextmanager
    def serving(self):
        with self.running(self.command, "web", "--port", "0", "--no-browser") as process:
            yield Page(process)


@contextmanager
def peer_at(command, root, kept=None):
    """The peer, with a copy of the data in `kept`, or None without `--peer`."""
    if not command:
        yield None
        return
    if kept:
        shutil.copytree(kept / "data", root / "data")
    with ThreadingHTTPServer(("127.0.0.1", 0), Models) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Peer(command, root, server.server_port)
        finally:
            server.shutdown()
