"""What an assessment can be asked for."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    pick: Sequence[str] = ()  # of a collection: assess only these; the rest still compete
    corpus: Sequence[str] = ()  # folders of more competitors
    installed: bool = True  # the skills that the agent loads compete
    catalog: bool = False  # so do the catalog's nearest; the search sends words from the description
    neighbours: int = 20
    offline: bool = False
    tasks_file: str = ""
    write_requests: bool = False  # one call to the agent
    samples: int = 20  # requests for each skill, where they are written or taken from the body
    reference: bool = False  # one call to the agent
    seed: int = 0
