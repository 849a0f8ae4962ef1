"""The project that `open_dashboard` serves: a fitted model, with `X` and `y` as its test file."""

import io
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from nbcore.data.conversion import cast_to_strings
from nbcore.data.feature_kinds import COUNT_BLOCK_NAME, expand_count_block, get_count_columns
from nbcore.data.table import Features
from nbcore.estimator.inputs import build_features, match_model_labels, validate_test_labels
from nbcore.model.classifier import Model
from nbcore.persistence.project_file import serialize_project
from nbcore.schema.array_inputs import convert_to_column, convert_to_label_column, list_column_labels
from nbcore.training.pretrained_study import PretrainedStudy
from nbcore.training.project import Project

_PROJECT_TITLE = "Model from Python"
_TEST_FILE_NAME = "Test rows from Python"
_DEFAULT_LABEL_COLUMN = "label"


def serialize_dashboard_project(model: Model, X: Any, y: Any) -> bytes:
    """Return a project file of `model`. It has no test rows if `X` and `y` are both None."""
    study = PretrainedStudy(model)
    if X is not None or y is not None:
        raw_labels = convert_to_label_column(y)
        features = build_features(X, model)
        validate_test_labels(features.row_count, match_model_labels(raw_labels, model), model)
        label_column = _choose_label_column(model, y)
        model = replace(model, settings=model.settings.with_changes(label=label_column))
        named_columns = {str(label): X[label] for label in list_column_labels(X)}
        columns = _build_feature_columns(features, named_columns, model) | {label_column: cast_to_strings(raw_labels)}
        # The dashboard can group the results by a column that the model does not read.
        excluded_names = {*columns, *expand_count_block(model.kinds), getattr(y, "name", None)}
        for name, values in named_columns.items():
            if name not in excluded_names:
                columns[name] = _convert_to_strings(values)
        buffer = io.BytesIO()
        pq.write_table(pa.table(columns), buffer)
        study = PretrainedStudy(model, buffer.getvalue(), _TEST_FILE_NAME)
    return serialize_project(Project(study, _PROJECT_TITLE, model.settings))


def _choose_label_column(model: Model, y: Any) -> str:
    series_name = getattr(y, "name", None)
    name = model.settings.label or (isinstance(series_name, str) and series_name.strip()) or _DEFAULT_LABEL_COLUMN
    feature_names = expand_count_block(model.kinds)
    while name in feature_names:
        name += "_"
    return name


def _convert_to_strings(values: Any) -> pa.ChunkedArray:
    return cast_to_strings(convert_to_column(values))


def _build_feature_columns(features: Features, named_columns: dict[str, Any], model: Model) -> dict[str, Any]:
    """Return the parsed `features` by name, so that the dashboard scores exactly what `predict` does."""
    columns = dict(zip(features.get_columns("number"), features.numbers, strict=True))
    columns |= {name: cast_to_strings(cells) for name, cells in features.categories.items()}
    text_columns = features.get_columns("text")
    texts = {name: _convert_to_strings(named_columns[name]) for name in text_columns if name in named_columns}
    if features.count_block:
        texts[COUNT_BLOCK_NAME] = features.count_block.format_messages(get_count_columns(model.kinds))
    if len(texts) < len(text_columns):
        # `messages` joins all the text columns, so the first one stands for them.
        texts = dict.fromkeys(text_columns, pa.repeat("", features.row_count)) | {text_columns[0]: features.messages}
    columns |= texts
    return {name: columns[name] for name in model.kinds}
