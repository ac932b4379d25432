"""The time to assess a collection of 50 skills, against skillrecall's in the same run.

python tests/benchmarks/assess_time.py CORPUS PATH/TO/skillrecall

The corpus has no bodies, so each skill gets one that is made of labelled requests; `--skills DIR` takes real skills.
Both tools run offline, with their defaults, in a new home each time.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from routing_corpus import collections, scratch_home, write_skill

SKILLS = 50


def write_collection(corpus, folder):
    skills, requests = max(collections(corpus).values(), key=lambda each: len({row["skill"] for row in each[1]}))
    parts = [part.strip() for row in requests for part in row["query"].replace("?", ".").split(". ")]
    for number, skill in enumerate(skills[:SKILLS]):
        own = [row["query"] for row in requests if row["skill"] == skill["skill"] and row["should_trigger"]]
        lines = [f"- {text}" for text in own], [f"1. {text}." for text in random.Random(number).sample(parts, 40)]
        sections = [f"# {skill['skill']}", "## When to use", *lines[0], "## Steps", *lines[1]]
        write_skill(folder, skill, "\n".join(sections))


def timed(command, home):
    """Wall and CPU seconds."""
    home.mkdir()
    env = os.environ | {"HOME": str(home), "THRICE_HOME": str(home / "thrice")}
    env = {name: value for name, value in env.items() if not name.startswith("XDG_")}
    start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, env=env, cwd=home, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=True)
    taken = time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    assert len(json.loads(done.stdout)["skills"]) > 1
    return taken


def main(args, home):
    folder = Path(args.skills).resolve() if args.skills else home / "skills"
    if not args.skills:
        write_collection(args.corpus, folder)
    common = ["assess", folder, "--format", "json", "--offline"]
    commands = {
        "thrice": [Path(sys.executable).with_name("thrice"), *common],
        "skillrecall": [Path(args.peer).absolute(), *common, "--all", "--no-catalog"],
    }
    runs = [[timed(command, home / f"{name}{run}") for name, command in commands.items()] for run in range(args.runs)]
    ratios = []
    for column, kind in enumerate(("wall", "cpu")):
        ours, theirs = (median(run[tool][column] for run in runs) for tool in (0, 1))
        ratios.append(ours / theirs)
        print(f"{kind}: thrice={ours:.1f}s skillrecall={theirs:.1f}s ratio={ratios[-1]:.2f}")
    return int(ratios[0] > 0.5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("peer")
    parser.add_argument("--skills")
    parser.add_argument("--runs", type=int, default=3)
    with scratch_home() as home:
        sys.exit(main(parser.parse_args(), home))
