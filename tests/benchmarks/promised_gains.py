"""Whether the gains that `assess` promises hold on requests that it never saw.

python tests/benchmarks/promised_gains.py CORPUS

A third of each skill's requests is kept back. Every suggested description is then put among its unchanged siblings,
and routed on that third. Figures are pooled over requests, and over several such splits.
"""

import argparse
import json
import random
import sys
from collections import defaultdict

import numpy as np

from routing_corpus import collections, scratch_home, write_skill
from thrice.tasks.assess import Options, assess
from thrice.tasks.assess.header import Header
from thrice.tasks.assess.router import Contest, Memory

TOLERANCE = 0.10


def split(requests, seed):
    groups, seen, unseen = defaultdict(list), [], []
    for row in requests:
        groups[row["skill"], row["should_trigger"]].append(row)
    for rows in groups.values():
        random.Random(seed).shuffle(rows)
        unseen += rows[: len(rows) // 3]
        seen += rows[len(rows) // 3 :]
    return seen, unseen


def picks(skills, name, description, rows, memory):
    headers = [Header(each["skill"], description if each["skill"] == name else each["description"]) for each in skills]
    contest = Contest(headers, [row["query"] for row in rows], memory)
    return contest.winners == contest.columns[name]


def groups_of(report):
    change = report.suggestion
    if change and not change.held_out:
        return ["all skills", "quotes only (nothing promised)"]
    return [
        "all skills",
        *["skills with an edit"] * bool(change),
        *["with a rate shown"] * bool(change and change.expected),
    ]


def main(corpus, splits, home):
    memory, pooled = Memory(), defaultdict(list)
    for number, (skills, requests) in enumerate(collections(corpus).values()):
        for skill in skills:
            write_skill(home / str(number), skill)
        for seed in range(splits):
            seen, unseen = split(requests, seed)
            (home / "seen.json").write_text(json.dumps(seen))
            options = Options(tasks_file=str(home / "seen.json"), installed=False, seed=seed)
            for report in assess(home / str(number), options, save=False):
                rows = [row for row in unseen if row["skill"] == report.name]
                if not (rows and report.picked.total):
                    continue
                change = report.suggestion
                before = picks(skills, report.name, report.description, rows, memory)
                after = picks(skills, report.name, change.after, rows, memory) if change else before
                promised = change.evidence.gain if change and change.held_out else 0
                for group in groups_of(report):
                    pooled[group] += [
                        (row["should_trigger"], promised, *pair) for row, *pair in zip(rows, before, after, strict=True)
                    ]
    missed = False
    for group, rows in sorted(pooled.items()):
        wanted, promised, before, after = np.array(rows, float).T
        own = wanted == 1
        promise, delivered = promised[own].mean(), (after - before)[own].mean()
        missed |= "nothing" not in group and abs(promise - delivered) > TOLERANCE
        print(
            f"{group:<31} requests={own.sum():<5} promised={100 * promise:+.1f} delivered={100 * delivered:+.1f}  "
            f"picked {before[own].mean():.1%} -> {after[own].mean():.1%}  "
            f"false picks {before[~own].mean():.1%} -> {after[~own].mean():.1%}"
        )
    return int(missed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--splits", type=int, default=5)
    args = parser.parse_args()
    with scratch_home() as home:
        sys.exit(main(args.corpus, args.splits, home))
