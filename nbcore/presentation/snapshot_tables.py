"""Display tables that compare run snapshots."""

from collections.abc import Sequence

import pyarrow as pa

from nbcore.formatting.strings import format_count
from nbcore.presentation.setting_labels import format_setting_value, get_setting_label
from nbcore.settings import find_differing_settings
from nbcore.training.protocol import StudyProtocol
from nbcore.training.snapshot import RunSnapshot


def list_snapshot_differences(first: RunSnapshot, second: RunSnapshot) -> list[tuple[str, str, str]]:
    """Return (label, first value, second value) for each setting that differs, and for the edits if they differ."""
    rows = [
        (
            get_setting_label(name),
            format_setting_value(first.settings, name),
            format_setting_value(second.settings, name),
        )
        for name in find_differing_settings(first.settings, second.settings)
    ]
    if first.edits != second.edits:
        noun = "other edit" if len(first.edits) == len(second.edits) else "edit"
        rows.append(("Teaching", format_count(len(first.edits), "edit"), format_count(len(second.edits), noun)))
    return rows


def build_snapshot_table(study: StudyProtocol, snapshots: Sequence[RunSnapshot]) -> pa.Table:
    """Return a row for each of `snapshots`: its metrics, and each setting that any snapshot overrides."""
    forked_study = study.fork()
    setting_names = dict.fromkeys(name for snapshot in snapshots for name in snapshot.settings.get_overrides())
    rows = []
    for snapshot in snapshots:
        metrics = forked_study.run(snapshot.settings, snapshot.edits).evaluation
        rows.append(
            {
                "Run": snapshot.name,
                "Test rows": metrics.row_count,
                "Right": metrics.correct_count,
                "Teaching edits": len(snapshot.edits),
                "Accuracy": metrics.accuracy if metrics.row_count else None,
                "Balanced accuracy": metrics.balanced_accuracy if metrics.row_count else None,
                **{get_setting_label(name): format_setting_value(snapshot.settings, name) for name in setting_names},
            }
        )
    return pa.Table.from_pylist(rows)
