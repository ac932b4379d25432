"""Fills in what a candidate's runs say about it."""

from collections.abc import Iterable

from ...models.candidates import Candidate


def refresh(ids: Iterable[str]) -> None:
    """Recompute the columns that come from these candidates' runs."""
    for each in ids:
        candidate = Candidate.get_by_id(each)
        runs = candidate.runs_with_turns()
        candidate.title = runs[0][1][0].prompt[:80] if runs else candidate.description[:80]
        candidate.run_count, candidate.by_hand = len(runs), sum(not run.covered_by for run, _ in runs)
        candidate.last_at = runs[-1][0].started_at if runs else 0
        candidate.save()
