"""Training and scoring on Apache Spark. Each partition runs the single-machine code, and Spark sums the counts.

    model = fit(frame, "label", alpha=0.5)
    model.save("spam.nbmodel")
    predict(model, new_frame).write.parquet("scored")

Only column roles, bin edges and counts reach the driver.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from nbcore.data.features import require_columns
from nbcore.data.one_hot import get_label_sources, read_label_column
from nbcore.data.table import RawTable
from nbcore.data.typed_labels import get_label_type
from nbcore.errors import InputError
from nbcore.estimator.naive_bayes import NaiveBayes
from nbcore.model.classifier import Model
from nbcore.model.column_mapping import ColumnMapping
from nbcore.persistence.model_file import load_model, serialize_model
from nbcore.schema.array_inputs import build_training_features
from nbcore.settings import Settings
from nbcore.streaming.batching import choose_batch_bytes
from nbcore.streaming.schema_sampling import TrainingSchema
from nbcore.streaming.scoring import ScoringBatch, build_prediction_schema, build_scored_table
from nbcore.streaming.spark_backend import (
    RecordBatches,
    SparkRowSource,
    build_empty_arrow_table,
    coalesce_batches,
    map_arrow_batches,
)
from nbcore.streaming.spark_training import evaluate_on_partition_sample, train_from_spark_rows

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def fit(frame: DataFrame, label: str, **settings: Any) -> NaiveBayes:
    """Train on the rows of `frame` that have a value in the column `label`. `settings` are `Settings` fields.

    As in `NaiveBayes`, all other columns are features unless `features` is given. Declaring `kinds` for every
    string column saves one pass over the data.
    """
    parsed_settings = Settings.from_dict(settings)
    if parsed_settings.calibrate:
        raise InputError("calibrate needs the rows in memory; fit with NaiveBayes, then score with spark.predict.")
    if parsed_settings.max_error is not None:
        raise InputError("max_error needs the training rows in memory; fit with NaiveBayes, then predict on Spark.")
    empty_table = build_empty_arrow_table(frame)
    label_columns = get_label_sources(label, frame.columns)
    require_columns(empty_table, [*label_columns, *parsed_settings.kinds])
    if label in (parsed_settings.features or ()):
        raise InputError(f"Column {label!r} cannot be both the label and a feature; remove it from features.")
    columns = parsed_settings.features or tuple(name for name in frame.columns if name not in label_columns)
    require_columns(empty_table, columns)
    rows = SparkRowSource(frame).select_columns([*columns, *label_columns])

    declared_kinds = {name: kind for name, kind in parsed_settings.kinds.items() if name in columns}

    label_type = get_label_type(read_label_column(empty_table, label).type)

    def infer_schema(sample: RawTable) -> TrainingSchema:
        feature_settings = parsed_settings.with_changes(kinds=declared_kinds)
        features = build_training_features(sample.cells.drop_columns(list(label_columns)), feature_settings)
        column_mapping = ColumnMapping.from_kinds(features.kinds, label, parsed_settings.decimal)
        return TrainingSchema(
            replace(column_mapping, keep_na=parsed_settings.keep_na, has_exact_labels=label_type == "string")
        )

    needs_sample = any(pa.types.is_string(empty_table[name].type) for name in columns if name not in declared_kinds)
    if needs_sample:
        schema = evaluate_on_partition_sample(rows, label, infer_schema)
    else:
        schema = infer_schema(RawTable(empty_table.select([*columns, *label_columns])))
    model = train_from_spark_rows(rows, schema, parsed_settings).model
    return NaiveBayes.from_model(replace(model, counts=replace(model.counts, label_type=label_type)))


def predict(model: NaiveBayes | Model, frame: DataFrame) -> DataFrame:
    """Return `frame` with columns appended for the prediction, the probabilities and the top contributions."""
    from pyspark.sql.pandas.types import from_arrow_schema
    from pyspark.sql.types import StructType

    model = model.model_ if isinstance(model, NaiveBayes) else model
    empty_table = RawTable(build_empty_arrow_table(frame))
    column_mapping = replace(ColumnMapping.from_table(empty_table, model), label_column=None)
    # Spark Connect has no broadcast variables. Classic Spark broadcasts a large closure by itself.
    model_file = serialize_model(model)
    batch_bytes = choose_batch_bytes(model.settings, is_scoring=True)

    def score_batches(batches: RecordBatches) -> RecordBatches:
        worker_model = load_model(model_file)
        for cells in coalesce_batches(batches, batch_bytes):
            batch = ScoringBatch.from_cells(cells, column_mapping, worker_model)
            yield from build_scored_table(worker_model, batch).to_batches()

    prediction_schema = from_arrow_schema(build_prediction_schema(model, frame.columns))
    return map_arrow_batches(frame, score_batches, StructType([*frame.schema, *prediction_schema]))
