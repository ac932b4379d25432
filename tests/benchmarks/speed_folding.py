"""The rows of speed.py that take sessions in: hooks, imports and folds."""

import html
import json
import re
import shlex
import statistics
import sys
import time
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import islice
from math import ceil
from pathlib import Path

import psutil

from speed_peer import peer_at
from speed_procedures import made_up
from speed_replay import events, records
from speed_rig import (
    LAYOUTS,
    RESULT_BYTES,
    THRICE,
    Home,
    Row,
    faster,
    medians,
    shown,
    steps,
    timed,
    verdict,
    wait_until,
    within,
)

FOLDS = 7
SOON = 10  # seconds: how "within seconds" is read
FOLDED = """SELECT folded = changes FROM project JOIN session ON project_id = project.id WHERE session.id = ?"""


@contextmanager
def worker(home):
    jobs = home.query("SELECT max(id) FROM job")
    with home.running(THRICE, "worker") as process:
        wait_until(lambda: home.query("SELECT max(id) FROM job") != jobs, "the worker's first sweep", 0.05)
        home.settle()
        yield process


def payload(event, transcript, cwd):
    named = {"session_id": transcript.stem, "transcript_path": str(transcript), "cwd": str(cwd)}
    return json.dumps({"hook_event_name": event, **named})


def fold(home, transcript):
    """Seconds from the start of the SessionEnd hook until the session's candidates are saved."""
    started = time.perf_counter()
    home.run("sh", "-c", home.hooks()["SessionEnd"], stdin=payload("SessionEnd", transcript, home.cwd))
    wait_until(lambda: home.query(FOLDED, transcript.stem), "the session to be folded", 0.01)
    seconds = time.perf_counter() - started
    home.settle()
    return seconds


def _first_steps(session, left):
    turns = []
    for turn in session["turns"]:
        if left > 0:
            turns.append(turn | {"tools": turn["tools"][:left]})
            left -= len(turn["tools"])
    return session | {"turns": turns}


def hook(bench):
    session = _first_steps(min((each for each in bench.sessions if steps(each) >= 100), key=steps), 100)
    kept = bench.imported(bench.layouts[0], 1)
    with bench.using(kept) as home, worker(home), bench.scratch() as folder, peer_at(bench.peer, folder) as peer:

        def whole_session(tool):
            hooks, total = tool.hooks(), 0
            for event in events(records(bench.just_ended(session, folder, home.cwd)), folder / "live.jsonl"):
                if command := hooks.get(event["hook_event_name"]):
                    total += timed(tool.run, "sh", "-c", command, stdin=json.dumps(event))
            tool.settle()
            return total

        def alone(command, stdin=""):
            home.settle()
            return timed(home.run, *command, stdin=stdin)

        transcript = bench.just_ended(session, folder, home.cwd)
        fold(home, transcript)
        for event, command in home.hooks().items():
            words = shlex.split(command.removesuffix("|| true"))
            ours = partial(alone, words, payload(event, transcript, home.cwd))
            times = medians(31, ours, partial(alone, [words[0], "-I", "-S", "-c", "pass"]))
            yield within(f"The {event} hook, worker running", *times, "`python -I -S -c pass`", 3)
        times = medians(5, partial(whole_session, home), peer and partial(whole_session, peer), warm=False)
        if peer and not any(peer.data.glob("ledger/*.md")):
            raise RuntimeError("skill-plus-plus captured nothing.")
        yield faster("Hook time over a 100-step session", *times, 100)


def _first_candidates(bench, layout):
    """Seconds until a fresh `thrice` lists a candidate for review, and whether it was then still importing."""
    with bench.scratch() as folder:
        home, started = Home(bench.history(layout, 1).root, folder), time.perf_counter()
        with home.serving("--import") as page:
            wait_until(lambda: b"data-item" in page.request("/") or not home.is_busy(), "a candidate", 0.6)
            return time.perf_counter() - started, home.is_busy()


def first_import(bench):
    layout = bench.layouts[0]
    home, script = bench.history(layout, 1), Path(__file__).with_name("speed_embedding.py")
    measures = (lambda: bench.import_afresh(layout, 1)[0]), (lambda: float(home.run(sys.executable, script).stdout))
    times = medians(3, *measures, warm=False)
    yield within(f"First import at 1×, {LAYOUTS[layout]}", *times, "its embedding alone", 1.5)
    for layout in bench.layouts:
        seconds, early = _first_candidates(bench, layout)
        job = f"First candidates on the page at 1×, {LAYOUTS[layout]}, once"
        yield Row(job, shown(seconds), target="while the rest imports", result=verdict(early))


def scale(bench):
    for layout in bench.layouts:
        if not bench.imports[layout, 1]:
            bench.import_afresh(layout, 1)
        seconds, peak = bench.import_afresh(layout, bench.copies)
        bench.import_afresh(layout, 1)  # before and after, in case the machine's speed drifts
        where = f"at {bench.copies}×, {LAYOUTS[layout]}"
        small = statistics.median(bench.imports[layout, 1])
        yield within(f"Import {where}, once", seconds, small, "at 1×", 1.2 * bench.copies)
        yield Row(f"Peak memory of the import {where}", f"{peak:.0f} MB", "", "", "≤ 600 MB", verdict(peak <= 600))


def _grow(bench, root):
    """Import more and more sessions into one project, until it has just enough candidates."""
    home, sessions, read, batch = Home(root), made_up(bench.sessions), 0, bench.candidates // 4
    while read < 5 * bench.candidates:
        bench.harness.write_history(islice(sessions, batch), root, RESULT_BYTES)
        home.import_()
        read, found = read + batch, home.query("SELECT count(*) FROM candidate")
        if found >= bench.candidates:
            return
        batch = min(3 * read, 9 + ceil(read * (bench.candidates - found) / max(found, 1)))
    raise RuntimeError(f"{read} sessions gave only {found} candidates.")


def _fill_peer(bench, kept, root):
    with peer_at(bench.peer, root) as peer:
        peer.fill(bench.candidates, sorted(kept.root.glob(".claude/projects/*/*.jsonl")))


def loaded_later(body):
    """The parts that a page fetches as soon as it is shown."""
    return [html.unescape(url) for url in re.findall(r'hx-get="([^"]+)" hx-trigger="load"', body.decode())]


def _lists(home, peer, size):
    path = f"/p/{home.project}/candidates"
    with home.serving() as page, peer.serving() if peer else nullcontext() as theirs:
        home.settle()

        def whole():
            return [page.request(url) for url in loaded_later(page.request(path))]

        def peers():
            return theirs.request("/") + theirs.request("/api/state")

        times = medians(9, partial(timed, page.request, path), partial(timed, whole), peer and partial(timed, peers))
        yield faster(f"Candidate list at {size}", times[0], times[2], 20)
        yield faster("The same, with the badges that load after it", times[1], times[2])
        ours = sum(map(len, [page.request(path), *whole()])) / 1000
        against = f"{len(peers()) / 1000:,.0f} KB, skill-plus-plus" if peer else ""
        yield Row(
            "Its size with them, without static files", f"{ours:.0f} KB", against, "", "< 100 KB", verdict(ours < 100)
        )
    for words in (["review"], ["search", "commit"]):
        ours, peers = partial(timed, home.run, THRICE, *words), peer and partial(timed, peer.run, peer.command, *words)
        yield faster(f"`thrice {' '.join(words)}` at {size}", *medians(5, ours, peers), 2)


def thousand(bench):
    kept = Home(bench.kept(f"thrice-{bench.candidates}", partial(_grow, bench)))
    theirs = bench.peer and bench.kept(f"peer-{bench.candidates}", partial(_fill_peer, bench, kept))
    with bench.using(kept) as home, bench.scratch() as folder, peer_at(bench.peer, folder, theirs) as peer:

        def size():
            ours = f"{home.query('SELECT count(*) FROM candidate'):,} candidates"
            return f"{ours} (skill-plus-plus: {peer.count():,})" if peer else ours

        yield from _lists(home, peer, size())
        pairs, first = [], None
        with worker(home) as process:
            for session in bench.typical(3 * FOLDS):
                transcript = bench.just_ended(session, folder, home.cwd)
                pair = fold(home, transcript), peer and peer.fold(transcript)
                first = first or pair[0]
                pairs += [pair] if pair[1] or not peer else []
                if len(pairs) > FOLDS:
                    break
            memory = psutil.Process(process.pid).memory_info().rss / 1e6
        ours, peers = zip(*pairs[1:], strict=True)  # the first fills each side's caches
        job = f"Fold one more session into {size()}, worker running"
        yield faster(job, statistics.median(ours), peer and statistics.median(peers), 5)
        yield faster("The first fold of a new worker, once", first, peer and statistics.median(peers))
        yield Row("That worker's memory", f"{memory:.0f} MB")


def _endings(bench, kept, where):
    sessions = bench.typical(7)
    unseen = list(bench.varied_copies(sessions, 2, False, True))[len(sessions) :]  # so that the model has to run
    with bench.using(kept) as home, bench.scratch() as folder:
        cold, stays, left = [], [], 0
        for session in unseen[:3]:
            cold.append(fold(home, bench.just_ended(session, folder, home.cwd)))
            if not (workers := home.workers()):
                raise RuntimeError("The hook's worker was not found, so its exit cannot be checked.")
            stays.append(timed(psutil.wait_procs, workers, 30))
            left += len(home.workers())
        seconds, job = statistics.median(cold), f"SessionEnd to folded at {where}"
        yield Row(f"{job}, nothing running", shown(seconds), target=f"≤ {SOON} s", result=verdict(seconds <= SOON))
        stayed = f"{left}, after {shown(max(stays))}"
        yield Row("Processes left afterwards", stayed, target="none", result=verdict(not left))
        if not left:
            with worker(home):
                warm = [fold(home, bench.just_ended(session, folder, home.cwd)) for session in unseen[3:]]
            yield Row(f"{job}, worker running", shown(statistics.median(warm[1:])))


def ending(bench):
    for layout in bench.layouts:
        for copies in (1, bench.copies):
            yield from _endings(bench, bench.imported(layout, copies), f"{copies}×, {LAYOUTS[layout]}")
