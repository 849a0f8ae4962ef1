"""Metadata of a setting, from which its validation, command-line option, cache keys, links and label are derived."""

import math
from dataclasses import Field, dataclass, field
from enum import Enum, auto
from types import NoneType
from typing import Any, Literal, Self, Union, get_args, get_origin

from nbcore.errors import InputError


class Stage(Enum):
    """The first pipeline stage that reads a setting. Changing the setting invalidates that stage's result."""

    READER = auto()  # bytes to table
    SCHEMA = auto()  # table to dataset
    SPLIT = auto()  # dataset to training and test rows
    CLASS_MAP = auto()  # the file's classes to the model's classes
    TOKENIZER = auto()  # text to terms
    COUNTING = auto()  # encoded rows to counts
    MODEL = auto()  # counts to log scores
    DECISION = auto()  # log scores to predictions
    DISPLAY = auto()  # affects no number


class Scope(Enum):
    """What the value of a setting refers to. Only GENERAL and FILE_FORMAT disclose nothing about the data."""

    GENERAL = auto()
    FILE_FORMAT = auto()
    SHEET = auto()
    PATH = auto()
    COLUMNS = auto()
    CLASSES = auto()
    TERMS = auto()


@dataclass(frozen=True)
class Bounds:
    """A numeric interval. NaN is outside every interval."""

    minimum: float
    maximum: float = math.inf
    excludes_minimum: bool = False
    excludes_maximum: bool = False

    def __contains__(self, value: float) -> bool:
        meets_minimum = value > self.minimum if self.excludes_minimum else value >= self.minimum
        meets_maximum = value < self.maximum if self.excludes_maximum else value <= self.maximum
        return meets_minimum and meets_maximum

    def __str__(self) -> str:
        lower = f"{'above' if self.excludes_minimum else 'at least'} {_format_value(self.minimum)}"
        upper = f"{'below' if self.excludes_maximum else 'at most'} {_format_value(self.maximum)}"
        return lower if self.maximum == math.inf else f"{lower} and {upper}"


@dataclass(frozen=True)
class CliOption:
    """A command-line option. `flag` defaults to the setting's name with hyphens; the type determines the parser."""

    help: str = ""
    metavar: str | None = None
    flag: str | None = None


@dataclass(frozen=True, kw_only=True)
class SettingSpec:
    """Everything that is known about one field of `Settings`."""

    # Derived from the field's name, default and annotation.
    name: str
    default: Any
    # `dict` or `tuple` if the setting can hold several items.
    container_type: type | None
    # The type of a scalar value, or of the container's items.
    item_type: type
    # Whether an item of the container can be None.
    allows_null_items: bool
    # The `Literal` values of a scalar value, and of the container's items.
    choices: tuple[str, ...]
    item_choices: tuple[str, ...]

    # Passed to `declare_setting`.
    stage: Stage
    scope: Scope
    # The display label; defaults to the capitalized name.
    label: str
    # Applies to a scalar value, or to each item of a container.
    bounds: Bounds | None = None
    option: CliOption | None = None
    # An empty value means that it is inferred from the data.
    is_inferred: bool = False
    # The value is a fraction that is displayed as a percentage.
    is_percentage: bool = False
    # The dashboard keeps the user's value when another dataset is opened.
    persists_across_datasets: bool = False
    # The value is meaningful for one set of classes only, and is reset when they change.
    resets_with_classes: bool = False

    @classmethod
    def from_field(cls, setting: Field[Any]) -> Self:
        """Build the spec of a dataclass field that `declare_setting` created."""
        members = get_args(setting.type) if get_origin(setting.type) is Union else (setting.type,)
        scalar = next((member for member in members if get_origin(member) not in (dict, tuple)), NoneType)
        container = next((member for member in members if get_origin(member) in (dict, tuple)), None)
        item = scalar if container is None else get_args(container)[-1 if get_origin(container) is dict else 0]
        allows_null_items = get_origin(item) is Union and NoneType in get_args(item)
        if allows_null_items:
            item = get_args(item)[0]
        return cls(
            name=setting.name,
            container_type=get_origin(container),
            item_type=str if _get_literal_values(item) else item,
            allows_null_items=allows_null_items,
            choices=_get_literal_values(scalar),
            item_choices=_get_literal_values(item),
            **{"label": setting.name.replace("_", " ").capitalize(), **setting.metadata},
        )

    @property
    def flag(self) -> str | None:
        """The command-line flag, or None if the setting can be given only in a settings file."""
        return (self.option.flag or f"--{self.name.replace('_', '-')}") if self.option else None

    def validate_value(self, value: Any) -> None:
        """Raise InputError if `value`, or an item of it, is outside the choices or the bounds."""
        if not (self.choices or self.item_choices or self.bounds) or (value is None and self.default is None):
            return
        if self.container_type is None or (self.choices and isinstance(value, str)):
            self._validate_item(self.name, value, self.choices)
        elif self.container_type is dict:
            for key, item in value.items():
                self._validate_item(f"{self.name}[{key!r}]", item, self.item_choices)
        else:
            for item in value:
                self._validate_item(f"An item of {self.name}", item, self.item_choices)

    def _validate_item(self, subject: str, value: Any, choices: tuple[str, ...]) -> None:
        if choices:
            if value not in choices:
                raise InputError(f"{subject} cannot be {value!r}; choose {' or '.join(map(repr, choices))}.")
        elif self.bounds and value not in self.bounds:
            formatted = (
                f"negative ({_format_value(value)})" if value < 0 <= self.bounds.minimum else _format_value(value)
            )
            noun = "an integer" if self.item_type is int else "a number"
            raise InputError(f"{subject} cannot be {formatted}; use {noun} that is {self.bounds}.")


def declare_setting(default: Any, stage: Stage, scope: Scope, **metadata: Any) -> Any:
    """Return a dataclass field for `Settings`. `metadata` holds the optional fields of `SettingSpec`."""
    metadata |= {"default": default, "stage": stage, "scope": scope}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def _get_literal_values(annotation: Any) -> tuple[str, ...]:
    return get_args(annotation) if get_origin(annotation) is Literal else ()


def _format_value(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:g}"
