"""The interface that `Study` and `PretrainedStudy` share."""

from collections.abc import Mapping
from copy import copy
from types import MappingProxyType
from typing import Protocol, Self

from nbcore.data.edits import Edit
from nbcore.data.table import Dataset, RawTable
from nbcore.io.reader import ProgressCallback
from nbcore.model.classifier import Model
from nbcore.settings import Settings
from nbcore.training.cache import Cache
from nbcore.training.run import Run, TrainTestData


class StudyProtocol(Protocol):
    """A cached pipeline from a data source to a model and its test, under changing settings and edits."""

    source: bytes | RawTable
    name: str
    cache: Cache
    # Whether the model is trained on `source`, and can therefore be retrained.
    has_training_rows: bool
    # Whether there are rows to test on, which `run` needs. `Run.has_test_rows` describes one split of them.
    has_test_rows: bool
    # The model as loaded from a model file, or None if `has_training_rows`.
    pretrained_model: Model | None
    # The content of each file that `Settings.test_file` may name.
    test_files: Mapping[str, bytes] = MappingProxyType({})

    def get_table(self, settings: Settings, progress: ProgressCallback | None = None) -> RawTable:
        """Return `source` parsed into a table."""

    def get_dataset(self, settings: Settings) -> Dataset:
        """Return the labeled rows, with their column roles."""

    def get_train_test_data(self, settings: Settings, edits: tuple[Edit, ...] = ()) -> TrainTestData:
        """Return the encoded rows, their split and the training counts."""

    def get_model(self, settings: Settings, edits: tuple[Edit, ...] = ()) -> Model:
        """Return the model. Its settings name the label column and include the terms that `edits` ban."""

    def run(self, settings: Settings, edits: tuple[Edit, ...] = ()) -> Run:
        """Return the model together with its training and test data."""

    def fork(self) -> Self:
        """Return a study with a copy of this one's cache, so that trying other settings evicts nothing here."""
        forked = copy(self)
        forked.cache = self.cache.copy()
        return forked

    def with_test_files(self, test_files: Mapping[str, bytes]) -> Self:
        """Return a study in which `Settings.test_file` refers to the keys of `test_files`."""
        study = copy(self)
        # A query that depends on the settings alone may hold a result for other content under the same name.
        study.cache = Cache()
        study.test_files = test_files
        return study
