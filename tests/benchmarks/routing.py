"""How often the router agrees with skill authors' labels, with its own weights and with each collection left out.

python tests/benchmarks/routing.py CORPUS
"""

import argparse
from itertools import product

import numpy as np

from routing_corpus import collections, scratch_home
from thrice.tasks.assess.header import Header
from thrice.tasks.assess.router import Contest, Memory, Weights

GRID = [Weights(*each) for each in product((0.3, 0.5, 0.7, 1.0), (0, 0.15, 0.3, 0.45), (0.3, 0.35, 0.4, 0.45, 0.5))]
MOST_FALSE = 0.14  # a fit may not buy agreement with more false picks than this


def outcomes(skills, requests, memory, weights):
    """For each request: whether its skill was picked, and whether it should have been."""
    headers = [Header(skill["skill"], skill["description"]) for skill in skills]
    contest = Contest(headers, [row["query"] for row in requests], memory, weights)
    pairs = zip(contest.winners, requests, strict=True)
    return np.array([(winner == contest.columns[row["skill"]], row["should_trigger"]) for winner, row in pairs])


def figures(parts):
    picked, wanted = np.concatenate(parts).T
    return (picked == wanted).mean(), picked[wanted].mean(), picked[~wanted].mean()


def show(label, parts):
    print("{:<48} agreement={:.3f} recall={:.3f} false_picks={:.3f}".format(label, *figures(parts)))


def main(corpus):
    data, memory = collections(corpus), Memory()
    table = {weights: {repo: outcomes(*data[repo], memory, weights) for repo in data} for weights in {*GRID, Weights()}}
    show("built-in weights", list(table[Weights()].values()))
    held_out = []
    for repo in data:
        rest = {weights: figures([part for other, part in table[weights].items() if other != repo]) for weights in GRID}
        best = max(GRID, key=lambda weights: (rest[weights][2] <= MOST_FALSE, rest[weights][0]))
        held_out.append(table[best][repo])
        show(f"  {repo}", held_out[-1:])
    show("each collection left out of the fit", held_out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    with scratch_home():
        main(parser.parse_args().corpus)
