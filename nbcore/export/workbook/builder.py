"""Assemble the workbook, whose parameters and worked example recalculate when a hyperparameter is edited."""

import io

import numpy as np
from xlsxwriter import Workbook

from nbcore.errors import InputError
from nbcore.export.content import GENERATOR_CREDIT, ReportContent
from nbcore.export.workbook.calibration_sheet import write_calibration_sheet
from nbcore.export.workbook.constants_sheet import write_constants_sheet
from nbcore.export.workbook.example_sheet import write_example_sheet
from nbcore.export.workbook.layout import WorkbookLayout
from nbcore.export.workbook.parameter_sheets import write_categories_sheet, write_numeric_sheet, write_term_sheets
from nbcore.export.workbook.sheet_writer import (
    FIRST_DATA_ROW,
    Formula,
    StyledCell,
    WorkbookWriter,
    format_cell_reference,
    format_column_range,
    format_row_range,
)
from nbcore.inspection.explanation import explain_example
from nbcore.io.writers import XLSX_OPTIONS
from nbcore.training.run import Run

# The limit on (numeric columns + categories + contributions of the worked example) × classes.
MAX_WORKBOOK_PARAMETERS = 500_000
MAX_WORKBOOK_CLASSES = 1_000


def build_workbook(content: ReportContent) -> bytes:
    """Return the .xlsx file of `content`. Raise InputError if the model is too large."""
    check_workbook_size(content)
    model = content.masked_model
    layout = WorkbookLayout(content.masked_explanation)
    buffer = io.BytesIO()
    with Workbook(buffer, XLSX_OPTIONS | {"nan_inf_to_errors": True}) as workbook:
        writer = WorkbookWriter(workbook)
        write_constants_sheet(writer, layout, f"Naive Bayes on {content.title}")
        write_example_sheet(writer, layout, is_synthetic=content.chosen_example is None)
        if model.text_likelihood:
            write_term_sheets(writer, layout, model.text_likelihood)
        if layout.numeric_rows:
            write_numeric_sheet(writer, layout)
        if model.category_likelihoods:
            write_categories_sheet(writer, layout)
        if model.calibration:
            write_calibration_sheet(writer, layout, model.calibration)
        if content.evaluated_run:
            _write_confusion_sheet(writer, content.evaluated_run, content.threshold_description)
        _write_settings_sheet(writer, content)
    return buffer.getvalue()


def check_workbook_size(content: ReportContent) -> None:
    """Raise InputError if `content` exceeds MAX_WORKBOOK_CLASSES or MAX_WORKBOOK_PARAMETERS, or has no formulas."""
    model = content.source_model
    origin, term_counts = model.counts.origin, model.counts.term_counts
    has_fractional_counts = term_counts is not None and term_counts.counts.dtype.kind == "f"
    explanation = explain_example(model, content.example) if content.example else None
    has_fractional_counts |= explanation is not None and explanation.has_term_weights
    if origin and (origin.weighting or origin.normalizes_complement or origin.class_weights or has_fractional_counts):
        raise InputError(
            "The workbook's formulas use plain counts, but this model has TF-IDF, normalised or sample weights; "
            "choose the HTML report."
        )
    class_count = len(model.classes)
    category_count = sum(likelihood.vocabulary_size for likelihood in model.category_likelihoods.values())
    example_term_count = len(explanation.terms) if explanation else len(model.kinds)
    row_count = len(model.counts.number_columns) + category_count + example_term_count
    parameter_count = row_count * class_count
    if class_count > MAX_WORKBOOK_CLASSES or parameter_count > MAX_WORKBOOK_PARAMETERS:
        raise InputError(
            f"The workbook would have {class_count:,} classes and {parameter_count:,} parameters besides words, "
            f"but the limits are {MAX_WORKBOOK_CLASSES:,} and {MAX_WORKBOOK_PARAMETERS:,}; "
            "use fewer columns or classes or a shorter example, or choose the HTML report."
        )


def _write_confusion_sheet(writer: WorkbookWriter, run: Run, threshold_description: str) -> None:
    model = run.model
    metrics = run.evaluation
    caption = f"Counted at alpha {model.settings.alpha:g}. The test rows are not in this file, so the counts stay put."
    sheet = writer.add_sheet("Confusion matrix", "How the test went", f"{caption} {threshold_description}".strip())
    class_count, prediction_count = metrics.confusion.shape
    prediction_headers = [*(f"Called {name}" for name in model.display_names), "No winner"][:prediction_count]
    sheet.write_header(
        ["It really was", *prediction_headers, "Test rows", "Right", "Recall (caught)", "Precision (right when called)"]
    )
    support_column = 1 + prediction_count
    correct_column = 2 + prediction_count

    def format_column_sum(column: int) -> str:
        return f"SUM({format_column_range(column, FIRST_DATA_ROW, class_count)})"

    support = metrics.support
    recall = metrics.recall
    precision = metrics.precision
    for class_index, counts in enumerate(metrics.confusion.tolist()):
        row = FIRST_DATA_ROW + class_index
        diagonal_cell = format_cell_reference(1 + class_index, row)
        sheet.write_row(
            row,
            [
                model.display_names[class_index],
                *counts,
                Formula(f"=SUM({format_row_range(1, prediction_count, row)})", support[class_index]),
                Formula(f"={diagonal_cell}", counts[class_index]),
                _build_ratio_formula(diagonal_cell, format_cell_reference(support_column, row), recall[class_index]),
                _build_ratio_formula(diagonal_cell, format_column_sum(1 + class_index), precision[class_index]),
            ],
        )
    accuracy_cell = _build_ratio_formula(
        format_column_sum(correct_column), format_column_sum(support_column), metrics.accuracy
    )
    sheet.write_row(FIRST_DATA_ROW + class_count + 1, [StyledCell("Accuracy", "bold"), accuracy_cell])


def _build_ratio_formula(numerator: str, denominator: str, value: float) -> Formula:
    text = f'=IF({denominator}=0,"n/a",{numerator}/{denominator})'
    return Formula(text, "n/a" if np.isnan(value) else value, style="percent")


def _write_settings_sheet(writer: WorkbookWriter, content: ReportContent) -> None:
    sheet = writer.add_sheet("Settings", "The settings when this workbook was made", f"{GENERATOR_CREDIT}.")
    sheet.write_header(["Setting", "Value"], text_column_count=2)
    for row, cells in enumerate(content.setting_rows, FIRST_DATA_ROW):
        sheet.write_row(row, cells)
