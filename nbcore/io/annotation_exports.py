"""The exports of the annotation tools Label Studio and doccano, as one row for each annotated item."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from nbcore.data.diagnostics.reading import AnnotatorsDisagreed
from nbcore.data.label_sets import join_label_set
from nbcore.data.role_reasons import RoleReason
from nbcore.data.table import RawTable

type Record = dict[str, Any]
_TASK_LIST_KEYS = ("annotations", "completions", "predictions")
# The columns that Label Studio adds to its CSV and JSON-MIN exports.
_LABEL_STUDIO_COLUMNS = frozenset(
    ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
)
_DOCCANO_MARKER_COLUMNS = frozenset(("Comments", "annotation_approver"))
_DOCCANO_COLUMNS = _DOCCANO_MARKER_COLUMNS | {"id", "user"}


def _list_objects(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _is_label_studio_task(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and any(isinstance(record.get(key), list) for key in _TASK_LIST_KEYS)


def _is_doccano_document(record: Record) -> bool:
    """Return whether `record` has doccano's list of annotations, with classes and not spans."""
    annotations = record.get("annotations")
    if not isinstance(annotations, list) or "text" not in record or "label" in record:
        return False
    has_classes = all(isinstance(item, dict) and "label" in item and "start_offset" not in item for item in annotations)
    return has_classes and (bool(annotations) or "meta" in record or "annotation_approver" in record)


def _parse_answer(value: Any) -> str:
    """Return the label that a Label Studio choice, taxonomy or rating holds, or an empty string for other values."""
    if not isinstance(value, dict) or "start" in value:
        return ""
    if isinstance(choices := value.get("choices"), list):
        return join_label_set(map(str, choices))
    if isinstance(paths := value.get("taxonomy"), list):
        return join_label_set(" > ".join(map(str, path)) for path in paths if isinstance(path, list))
    return str(value.get("rating") or "")


@dataclass
class AnnotationResolver:
    """Replaces the annotations in the records of one file with label columns, and records what it found."""

    # The number of answered items, by label column.
    answer_counts: Counter[str] = field(default_factory=Counter)
    metadata_columns: set[str] = field(default_factory=set)
    disagreement_count: int = 0

    def resolve_records(self, records: Sequence[Record]) -> Sequence[Record]:
        """Return `records` with their annotations resolved. Records of any other kind are unchanged."""
        return [
            self._resolve_record(record)
            if "annotations" in record or "data" in record or "annotation_id" in record
            else record
            for record in records
        ]

    def _resolve_record(self, record: Record) -> Record:
        if _is_label_studio_task(record):
            return self._resolve_task(record)
        if _is_doccano_document(record):
            return self._resolve_document(record)
        if "annotation_id" not in record:
            return record
        # JSON-MIN writes one choice as a string, several as an object, and a rating or taxonomy as a list.
        return {
            key: _parse_answer(value[0] if isinstance(value, list) and len(value) == 1 else value) or value
            for key, value in record.items()
        }

    def _resolve_task(self, task: Record) -> Record:
        annotations = [
            annotation
            for annotation in _list_objects(task.get("annotations") or task.get("completions"))
            if not annotation.get("was_cancelled") and not annotation.get("skipped")
        ]
        votes: dict[str, list[str]] = {}
        for annotation in [item for item in annotations if item.get("ground_truth")] or annotations:
            for result in _list_objects(annotation.get("result")):
                if answer := _parse_answer(result.get("value")):
                    votes.setdefault(str(result.get("from_name") or "label").strip(), []).append(answer)
        answers = self._count_votes(votes)
        data = task["data"]
        metadata = {"id": task["id"]} if "id" in task and "id" not in data else {}
        self.metadata_columns.update(metadata)
        # An imported field with the name of a question is its default answer, which the annotation replaces.
        return metadata | {key: value for key, value in data.items() if key not in self.answer_counts} | answers

    def _resolve_document(self, document: Record) -> Record:
        labels_by_user: dict[str, list[str]] = {}
        for annotation in document["annotations"]:
            if annotation["label"] is not None:
                labels_by_user.setdefault(str(annotation.get("user")), []).append(str(annotation["label"]))
        votes = [join_label_set(labels) for labels in labels_by_user.values()]
        self.metadata_columns.update(_DOCCANO_COLUMNS)
        fields = {key: value for key, value in document.items() if key != "annotations"}
        return fields | self._count_votes({"label": votes or [""]})

    def _count_votes(self, votes: dict[str, list[str]]) -> dict[str, str]:
        """Return the most frequent answer to each question in `votes`; the first answer wins a tie."""
        self.answer_counts.update(votes.keys())
        self.disagreement_count += any(len(set(answers)) > 1 for answers in votes.values())
        return {name: Counter(answers).most_common(1)[0][0] for name, answers in votes.items()}

    def declare_columns(self, table: RawTable) -> RawTable:
        """Declare the most answered question as the label. The other questions and the metadata are not features."""
        if not self.answer_counts:
            return table
        [(label, _)] = self.answer_counts.most_common(1)
        excluded_columns = (self.metadata_columns | self.answer_counts.keys()) - {label}
        diagnostics = (AnnotatorsDisagreed(self.disagreement_count),) if self.disagreement_count else ()
        return replace(_declare_roles(table, label, excluded_columns), notes=(*table.notes, *diagnostics))


def declare_flat_export_columns(table: RawTable) -> RawTable:
    """Declare the metadata of a flat Label Studio or doccano export, in any file format, by its column names."""
    names = table.cells.column_names
    if table.declared_label:
        return table
    if {"annotator", "annotation_id", "id"} <= set(names):
        # JSON-MIN lists the questions between `id` and `annotator`; CSV sorts its columns by name.
        questions = names[names.index("id") + 1 : names.index("annotator")]
        return _declare_roles(table, questions[0] if len(questions) == 1 else None, _LABEL_STUDIO_COLUMNS)
    if (
        {"id", "label"} <= set(names)
        and not _DOCCANO_MARKER_COLUMNS.isdisjoint(names)
        and {"text", "data"} & set(names)
    ):
        return _declare_roles(table, "label", _DOCCANO_COLUMNS)
    return table


def _declare_roles(table: RawTable, label: str | None, metadata_columns: set[str] | frozenset[str]) -> RawTable:
    names = table.cells.column_names
    exclusions = {name: RoleReason.ANNOTATION_METADATA for name in names if name in metadata_columns}
    return replace(
        table,
        declared_label=label if label in names else None,
        declared_exclusions=table.declared_exclusions | exclusions,
    )
