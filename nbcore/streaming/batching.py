"""Concurrent batch processing with bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from nbcore.data.table import RawTable
from nbcore.io.batches import read_batches
from nbcore.io.reader import ProgressCallback
from nbcore.limits import MEGABYTE
from nbcore.parallel import map_in_order
from nbcore.settings import Settings

# Each batch is multithreaded. A second batch uses the cores while the first holds the GIL; more only cost memory.
_MAX_CONCURRENT_BATCHES = 2
_TRAINING_BATCH_BYTES = 8 * MEGABYTE
_SCORING_BATCH_BYTES = 4 * MEGABYTE
# Character n-grams of one length, relative to the number of words.
_TERMS_PER_NGRAM_LENGTH = 3


def choose_batch_bytes(settings: Settings, *, is_scoring: bool = False) -> int:
    """Return the input bytes per batch: fewer for scoring, and when `settings` adds word pairs or n-grams."""
    terms_per_word = 1 + int(settings.pairs) + _TERMS_PER_NGRAM_LENGTH * len(settings.ngrams)
    return (_SCORING_BATCH_BYTES if is_scoring else _TRAINING_BATCH_BYTES) // terms_per_word


def iter_table_batches(
    path: Path, reader_settings: Settings, batch_bytes: int, progress: ProgressCallback | None, stage: str
) -> Iterator[RawTable]:
    """Yield the batches of `path`, reporting `progress` under the name `stage`."""
    for batch in read_batches(path, reader_settings, batch_bytes):
        yield batch.table
        if progress:
            progress(batch.progress_fraction, stage)


def map_batches_in_order[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Apply `function` to `items` in a thread pool and yield the results in input order."""
    return map_in_order(function, items, _MAX_CONCURRENT_BATCHES)
