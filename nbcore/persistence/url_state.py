"""A sample dataset and its settings as URL query parameters, such as `?sample=iris&alpha=0.5`."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import msgspec

from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.errors import InputError
from nbcore.formatting.strings import quote_text
from nbcore.setting_specs import Scope
from nbcore.settings import COLUMN_SPLIT_METHODS, SETTING_SPECS, Settings, get_setting_names

# The value of the `sample` parameter for an uploaded file.
USER_FILE_KEY = "own"
URL_PARAMETERS = ("sample", *SETTING_SPECS, "example")


@dataclass(frozen=True)
class UrlState:
    """The state that a URL encodes. `overrides` holds the settings that differ from the sample's defaults."""

    sample: str
    overrides: dict[str, Any]
    example: Example | None = None

    @classmethod
    def from_settings(
        cls, sample: str | None, settings: Settings, *, include_names: bool = False, example: Example | None = None
    ) -> Self:
        """Build the state for the sample key `sample`, or for an uploaded file if it is None.

        For an upload, settings that name its sheets, columns, classes or terms are omitted unless `include_names`.
        """
        defaults = asdict(SAMPLE_DATASETS[sample].settings if sample else Settings())
        overrides = {name: value for name, value in asdict(settings).items() if value != defaults[name]}
        # A link carries no file.
        overrides.pop("test_file", None)
        if not sample and not include_names:
            format_overrides = {
                name: overrides[name] for name in get_setting_names(Scope.FILE_FORMAT) if name in overrides
            }
            overrides = filter_dataset_independent_settings(overrides) | format_overrides
        return cls(sample or USER_FILE_KEY, overrides, example)

    @classmethod
    def from_query_parameters(cls, parameters: Mapping[str, str]) -> Self:
        """Raise InputError for an invalid `sample` or `example`. `resolve_settings` validates the other parameters."""
        sample = parameters.get("sample", USER_FILE_KEY)
        if sample != USER_FILE_KEY and sample not in SAMPLE_DATASETS:
            raise InputError(
                f"There is no sample called {quote_text(sample)}; set sample to one of {', '.join(SAMPLE_DATASETS)}."
            )
        try:
            example = msgspec.json.decode(parameters.get("example", "null"), type=Example | None)
        except msgspec.DecodeError, RecursionError:
            raise InputError(
                "The example parameter is not a valid JSON example; remove it or copy the link again."
            ) from None
        overrides = {name: _decode_parameter(parameters[name]) for name in SETTING_SPECS if name in parameters}
        return cls(sample, overrides, example)

    def resolve_settings(self, defaults: Settings) -> Settings:
        """Return `defaults` with `overrides` applied; raise InputError for an invalid value."""
        return defaults.with_overrides(self.overrides)

    @property
    def query_parameters(self) -> dict[str, str]:
        values = {"sample": self.sample} | self.overrides
        if self.example:
            values["example"] = asdict(self.example)
        return {name: _encode_parameter(value) for name, value in values.items()}


def filter_dataset_independent_settings(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `overrides` that apply to any dataset, and so reveal nothing about this one."""
    # Selecting by an explicit scope keeps every other setting private. A mapping is keyed by the dataset's names.
    general_names = get_setting_names(Scope.GENERAL)
    retained = {
        name: value for name, value in overrides.items() if name in general_names and not isinstance(value, dict)
    }
    if retained.get("split") in COLUMN_SPLIT_METHODS:
        # The method is meaningless without `split_column`.
        del retained["split"]
    if "catch" in overrides:
        # Without `catch`, the threshold would apply to a different class.
        retained.pop("threshold", None)
    return retained


def _decode_parameter(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError, RecursionError:
        return text


def _encode_parameter(value: Any) -> str:
    """Return `value` as JSON, or unquoted if it is a string that decodes to itself."""
    is_unambiguous = isinstance(value, str) and _decode_parameter(value) == value
    return value if is_unambiguous else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
