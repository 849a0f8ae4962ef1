"""A named record of a run's inputs, for comparison with other runs."""

from dataclasses import dataclass

from nbcore.data.edits import Edit
from nbcore.settings import Settings
from nbcore.training.cache import cached_query
from nbcore.training.protocol import StudyProtocol
from nbcore.training.run import Run


@dataclass(frozen=True)
class RunSnapshot:
    """The settings and edits that reproduce a run from the same study."""

    name: str
    settings: Settings
    edits: tuple[Edit, ...] = ()


@cached_query(depends_on=lambda study, snapshot: (snapshot,))
def reproduce_run(study: StudyProtocol, snapshot: RunSnapshot) -> Run:
    """Return the run that `snapshot` records, computed on a fork so that the cache of `study` loses nothing."""
    return study.fork().run(snapshot.settings, snapshot.edits)
