"""The `Settings` value. To add a setting, declare one field; `setting_specs` describes the metadata."""

# `declare_setting` returns a dataclass field, not a shared default.
# ruff: noqa: RUF009

import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, ClassVar, Literal, Self

import msgspec

from nbcore.errors import InputError
from nbcore.setting_specs import Bounds, CliOption, Scope, SettingSpec, Stage, declare_setting

ColumnKind = Literal["text", "number", "category", "count"]
TransformName = Literal["bell", "log", "bins"]
TextModel = Literal["multinomial", "bernoulli", "complement"]
TokenizerName = Literal["words", "classic"]
SplitMethod = Literal["stratified", "shuffle", "time", "group", "column"]
# The methods that read `Settings.split_column`.
COLUMN_SPLIT_METHODS = ("time", "group", "column")

MAX_ALPHA = 1e12
# The values that an alpha slider offers.
ALPHA_STEPS = (0, *(round(step * 10**power, 6) for power in range(-3, 2) for step in (1, 1.5, 2, 3, 5, 7)), 100)
MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Settings:
    """Every option that affects a result, shared by the dashboard, links, model files and the command line."""

    separator: str | None = declare_setting(
        None, Stage.READER, Scope.FILE_FORMAT, is_inferred=True, option=CliOption("such as ; or \\t")
    )
    encoding: str | None = declare_setting(
        None, Stage.READER, Scope.FILE_FORMAT, is_inferred=True, option=CliOption("such as utf-8 or cp1252")
    )
    header: bool | None = declare_setting(
        None,
        Stage.READER,
        Scope.FILE_FORMAT,
        is_inferred=True,
        option=CliOption("whether the first row names the columns"),
    )
    sheet: str | None = declare_setting(
        None, Stage.READER, Scope.SHEET, is_inferred=True, option=CliOption("the name of a workbook's sheet")
    )

    decimal: Literal[".", ","] | None = declare_setting(
        None,
        Stage.SCHEMA,
        Scope.FILE_FORMAT,
        label="Decimal mark",
        is_inferred=True,
        option=CliOption("the decimal mark, . or ,", metavar="MARK"),
    )
    # Version 1 files load with 1, which keeps the labels, numbers and duplicate groups that they were saved with.
    reader_version: int = declare_setting(2, Stage.SCHEMA, Scope.FILE_FORMAT, bounds=Bounds(1, 2))
    label: str | None = declare_setting(
        None,
        Stage.SCHEMA,
        Scope.COLUMNS,
        is_inferred=True,
        option=CliOption("the column that holds the class", metavar="COLUMN"),
    )
    features: tuple[str, ...] | None = declare_setting(
        None,
        Stage.SCHEMA,
        Scope.COLUMNS,
        is_inferred=True,
        option=CliOption("the columns to learn from", metavar="A,B"),
    )
    kinds: dict[str, ColumnKind] = declare_setting(
        {},
        Stage.SCHEMA,
        Scope.COLUMNS,
        label="Column kinds",
        is_inferred=True,
        option=CliOption("text, number, category or count; repeatable", metavar="COLUMN=KIND", flag="--kind"),
    )
    keep_na: tuple[str, ...] = declare_setting(
        (),
        Stage.SCHEMA,
        Scope.COLUMNS,
        label="Columns where NA is a value",
        option=CliOption("category columns in which NA is a value, not a missing cell", metavar="A,B"),
    )

    split: SplitMethod = declare_setting(
        "stratified",
        Stage.SPLIT,
        Scope.GENERAL,
        label="Split method",
        persists_across_datasets=True,
        option=CliOption("time, group and column need --split-column"),
    )
    # A schema setting, because the column is neither the label nor a feature.
    split_column: str | None = declare_setting(
        None,
        Stage.SCHEMA,
        Scope.COLUMNS,
        option=CliOption("the column of dates, of groups, or of train and test", metavar="COLUMN"),
    )
    day_first: bool | None = declare_setting(
        None,
        Stage.SPLIT,
        Scope.FILE_FORMAT,
        is_inferred=True,
        option=CliOption("whether 03/04/2025 in the split column is 3 April"),
    )
    # A key of `Study.test_files`, or a path if the study came from `Study.of_path`.
    test_file: str | None = declare_setting(
        None, Stage.SPLIT, Scope.PATH, option=CliOption("test on this labelled file, not on a split", metavar="FILE")
    )
    test_size: float = declare_setting(
        0.2,
        Stage.SPLIT,
        Scope.GENERAL,
        label="Test share",
        bounds=Bounds(0, 1, excludes_maximum=True),
        is_percentage=True,
        persists_across_datasets=True,
        option=CliOption("the share of rows held back; 0 trains on every row"),
    )
    seed: int = declare_setting(
        0,
        Stage.SPLIT,
        Scope.GENERAL,
        bounds=Bounds(0, MAX_SEED),
        persists_across_datasets=True,
        option=CliOption("picks the test rows"),
    )

    class_map: dict[str, str | None] = declare_setting(
        {},
        Stage.CLASS_MAP,
        Scope.CLASSES,
        label="Merged or excluded classes",
        option=CliOption("rename or merge a class; CLASS= sets its rows aside; repeatable", metavar="CLASS=NEW"),
    )

    tokenizer: TokenizerName = declare_setting(
        "words", Stage.TOKENIZER, Scope.GENERAL, persists_across_datasets=True, option=CliOption()
    )
    pairs: bool = declare_setting(False, Stage.TOKENIZER, Scope.GENERAL, label="Word pairs")
    ngrams: tuple[int, ...] = declare_setting(
        (), Stage.TOKENIZER, Scope.GENERAL, label="Character n-grams", bounds=Bounds(2, 6)
    )
    stem: str | None = declare_setting(None, Stage.TOKENIZER, Scope.GENERAL, label="Stemming")
    stop_words: str | None = declare_setting(None, Stage.TOKENIZER, Scope.GENERAL)
    fold: bool = declare_setting(False, Stage.TOKENIZER, Scope.GENERAL, label="Fold numbers and links")

    once: bool = declare_setting(False, Stage.COUNTING, Scope.GENERAL, label="Count a word once")
    min_count: int = declare_setting(1, Stage.MODEL, Scope.GENERAL, label="Minimum count", bounds=Bounds(1))
    banned: tuple[str, ...] = declare_setting((), Stage.MODEL, Scope.TERMS, label="Banned words")
    # A counting setting, because the Bernoulli model needs binary counts.
    text_model: TextModel = declare_setting("multinomial", Stage.COUNTING, Scope.GENERAL, option=CliOption())
    alpha: float = declare_setting(
        1.0,
        Stage.MODEL,
        Scope.GENERAL,
        bounds=Bounds(0, MAX_ALPHA),
        option=CliOption("smoothing, 0 or more"),
    )
    # Only the mapping form names classes; links omit every mapping whatever its scope.
    priors: Literal["learnt", "uniform"] | dict[str, float] = declare_setting(
        "learnt", Stage.MODEL, Scope.GENERAL, bounds=Bounds(0), resets_with_classes=True
    )
    variance_floor: float = declare_setting(1e-4, Stage.MODEL, Scope.GENERAL, bounds=Bounds(1e-12, 100))
    shapes: dict[str, TransformName] = declare_setting({}, Stage.COUNTING, Scope.COLUMNS, label="Number shapes")
    calibrate: bool = declare_setting(
        False,
        Stage.MODEL,
        Scope.GENERAL,
        label="Calibration",
        option=CliOption("correct the probabilities for evidence that is counted twice"),
    )

    catch: str | None = declare_setting(
        None, Stage.DECISION, Scope.CLASSES, label="Class to catch", is_inferred=True, resets_with_classes=True
    )
    threshold: float | None = declare_setting(
        None,
        Stage.DECISION,
        Scope.GENERAL,
        bounds=Bounds(0, 1, excludes_minimum=True, excludes_maximum=True),
        is_percentage=True,
        resets_with_classes=True,
    )
    max_error: float | None = declare_setting(
        None,
        Stage.DECISION,
        Scope.GENERAL,
        label="Accepted error rate",
        bounds=Bounds(0, 1, excludes_minimum=True, excludes_maximum=True),
        is_percentage=True,
        option=CliOption("the error rate to accept, such as 0.05; less certain rows need review", metavar="RATE"),
    )
    class_names: dict[str, str] = declare_setting({}, Stage.DISPLAY, Scope.CLASSES, resets_with_classes=True)
    column_names: dict[str, str] = declare_setting(
        {},
        Stage.DISPLAY,
        Scope.COLUMNS,
        option=CliOption("the name to show for a column; repeatable", metavar="COLUMN=NAME", flag="--column-name"),
    )

    is_scoring: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.test_file is not None:
            # Python callers may pass a `Path`, which has no JSON form.
            object.__setattr__(self, "test_file", os.fspath(self.test_file))
        for name, spec in SETTING_SPECS.items():
            spec.validate_value(getattr(self, name))
        if not isinstance(self.priors, str) and not math.isclose(total := sum(self.priors.values()), 1, abs_tol=1e-6):
            raise InputError(f"priors add up to {total:g}; change them so that they add up to 1.")
        for name, target in self.class_map.items():
            if target is not None and not (isinstance(target, str) and target.strip()):
                raise InputError(f"class_map[{name!r}] cannot be {target!r}; give a class name, or null to exclude it.")

    @property
    def resolved_class_map(self) -> dict[str, str | None]:
        """`class_map`, followed by a merge of the classes to which `class_names` gives the same name."""
        name_counts = Counter(self.class_names.values())
        merges = {
            name: display_name for name, display_name in self.class_names.items() if name_counts[display_name] > 1
        }
        if not merges or self.reader_version == 1:
            return self.class_map
        composed = {name: target and merges.get(target, target) for name, target in self.class_map.items()}
        return {
            name: display_name for name, display_name in merges.items() if name not in self.class_map.values()
        } | composed

    def get_column_name(self, column: str) -> str:
        """Return the display name of `column`."""
        return self.column_names.get(column) or column

    @property
    def uses_binary_counts(self) -> bool:
        """Whether a term counts at most once in a message."""
        return self.once or self.text_model == "bernoulli"

    @property
    def uses_test_size(self) -> bool:
        """False if `test_file` or a column of split names determines the test rows."""
        return self.test_file is None and self.split != "column"

    @property
    def uses_split_seed(self) -> bool:
        """Whether `seed` affects which rows are test rows."""
        return self.uses_test_size and self.split != "time"

    def with_changes(self, **changes: Any) -> Self:
        """Return a validated copy with `changes` applied."""
        return replace(self, **changes)

    def with_overrides(self, overrides: Mapping[str, Any]) -> Self:
        """Return a copy with the JSON-like `overrides`. A new `split` also clears the settings that contradict it."""
        values = self.get_overrides()
        if "split" in overrides:
            values.pop("test_file" if overrides["split"] in COLUMN_SPLIT_METHODS else "split_column", None)
        return self.from_dict(values | dict(overrides))

    def get_stage_values(self, *stages: Stage) -> dict[str, Any]:
        """Return the settings of `stages` by name, for use as a cache key or as keyword arguments."""
        return {name: getattr(self, name) for name in get_setting_names(*stages)}

    def get_overrides(self) -> dict[str, Any]:
        """Return the settings that differ from their defaults, as JSON-serializable values."""
        return {name: value for name, value in asdict(self).items() if value != SETTING_SPECS[name].default}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """Convert JSON-like `values`. Raise InputError for an unknown name, a wrong type or an invalid value."""
        check_setting_names(values)
        try:
            return msgspec.convert(values, cls)
        except msgspec.ValidationError as error:
            if isinstance(error.__cause__, InputError):
                raise error.__cause__ from None
            raise InputError(f"A setting has an invalid type or value ({error}); correct it or omit it.") from None


class ScoringSettings(Settings):
    """Reader settings for a file that is scored: readers keep every row, and fill `RawTable.original_cells`."""

    is_scoring = True


# In declaration order.
SETTING_SPECS = {setting.name: SettingSpec.from_field(setting) for setting in fields(Settings)}


def get_setting_names(*groups: Stage | Scope) -> tuple[str, ...]:
    """Return the names of the settings whose stage or scope is among `groups`, in declaration order."""
    return tuple(name for name, spec in SETTING_SPECS.items() if spec.stage in groups or spec.scope in groups)


def get_default_values(*groups: Stage | Scope) -> dict[str, Any]:
    """Return the defaults of the settings whose stage or scope is among `groups`, for `Settings.with_changes`."""
    defaults = Settings()
    return {name: getattr(defaults, name) for name in get_setting_names(*groups)}


def find_differing_settings(first: Settings, second: Settings) -> list[str]:
    """Return the names of the settings whose values differ between `first` and `second`."""
    return [name for name in SETTING_SPECS if getattr(first, name) != getattr(second, name)]


def check_setting_names(names: Iterable[str]) -> None:
    """Raise InputError if one of `names` is not a setting."""
    for name in names:
        if name not in SETTING_SPECS:
            raise InputError(f"There is no setting called {name!r}; the settings are {', '.join(SETTING_SPECS)}.")


def check_split_settings(settings: Settings) -> None:
    """Raise InputError if `split`, `split_column` and `test_file` contradict each other."""
    needs_column = settings.split in COLUMN_SPLIT_METHODS
    if needs_column and settings.test_file is not None:
        raise InputError(f"test_file cannot be combined with split={settings.split!r}; use one or the other.")
    if needs_column and settings.split_column is None:
        raise InputError(f"split={settings.split!r} needs a column; set split_column (--split-column COLUMN).")
    if not needs_column and settings.split_column is not None:
        raise InputError(
            f"split_column has no effect with split={settings.split!r}; set split (--split) to time, group or column."
        )
