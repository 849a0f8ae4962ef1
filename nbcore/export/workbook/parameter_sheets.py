"""The sheets of term, numeric and category parameters. Counts are constants; everything derived is a formula."""

from collections.abc import Iterable

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from nbcore.export.workbook.layout import (
    CATEGORIES_SHEET,
    CLASS_COUNT_ROW,
    COMPLEMENT_TOTAL_ROW,
    NUMERIC_SHEET,
    RARE_TERMS_SHEET,
    TERM_TOTAL_ROW,
    TERMS_SHEET,
    WorkbookLayout,
    format_constant_reference,
)
from nbcore.export.workbook.sheet_writer import (
    FIRST_DATA_ROW,
    HEADER_ROW,
    WorkbookWriter,
    format_column_range,
    pair_formulas,
)
from nbcore.formatting.strings import format_count
from nbcore.model.classifier import Model
from nbcore.model.discrete import DiscreteLikelihood


def write_term_sheets(writer: WorkbookWriter, layout: WorkbookLayout, likelihood: DiscreteLikelihood) -> None:
    """Write TERMS_SHEET (term, counts by class, parameters by class) and, if needed, RARE_TERMS_SHEET."""
    if likelihood.scores_absent_terms:
        header_template = "P(has the word | {})"
        definition = "(messages with the word + alpha) / (messages in the class + alpha × 2)"
    elif likelihood.uses_complement_counts:
        header_template = "Share outside {}"
        definition = (
            "(count in the other classes + alpha) / (their words + alpha × vocabulary). Its weight is −ln of that"
        )
    else:
        header_template = "P(word | {})"
        definition = "(count + alpha) / (words in the class + alpha × vocabulary)"
    term_ids = layout.listed_term_ids
    sheet = writer.add_sheet(TERMS_SHEET, "What each word says", f"Each parameter is {definition}.")
    sheet.write_header(["Word", *_format_class_headers(layout.model, ["Count in {}", header_template])])
    sheet.worksheet.freeze_panes(row=HEADER_ROW, col=1)
    header_index = HEADER_ROW - 1
    sheet.worksheet.autofilter(header_index, 0, header_index + len(term_ids), 2 * layout.class_count)

    templates = [_build_term_formula_template(layout, likelihood, class_index) for class_index in layout.class_indices]
    term_rows = zip(
        likelihood.term_counts.vocabulary.terms.take(term_ids).to_pylist(),
        likelihood.term_counts.counts[:, term_ids].T.tolist(),
        likelihood.compute_probabilities(term_ids).T.tolist(),
        strict=True,
    )
    for row, (term, counts, probabilities) in enumerate(term_rows, FIRST_DATA_ROW):
        formulas = (template.format(row=row) for template in templates)
        sheet.write_row(row, [term, *counts, *pair_formulas(formulas, probabilities)])
    if rare_term_count := likelihood.vocabulary_size - len(term_ids):
        _write_rare_terms_sheet(writer, layout, rare_term_count)


def write_numeric_sheet(writer: WorkbookWriter, layout: WorkbookLayout) -> None:
    """Write NUMERIC_SHEET: column, pooled variance, and then means, variances and floored variances by class."""
    model = layout.model
    moments = model.counts.moments
    caption = "A variance divides by n. The one in use is at least the variance floor × the overall variance."
    sheet = writer.add_sheet(NUMERIC_SHEET, "A bell curve for each column and class", caption)
    class_headers = _format_class_headers(model, ["Mean in {}", "Variance in {}", "Variance in use for {}"])
    sheet.write_header(["Column", "Overall variance", *class_headers])
    sheet.worksheet.freeze_panes(row=HEADER_ROW, col=1)
    pooled_variances = moments.pooled.variance
    unfloored_variances = np.where(moments.n > 0, moments.variance, pooled_variances)
    first_variance_column = 2 + layout.class_count
    for column_index, row in layout.numeric_rows.items():
        column = model.counts.number_columns[column_index]
        name = model.get_column_name(column)
        floor_formulas = [
            f"=MAX({xl_col_to_name(first_variance_column + class_index)}{row},variance_floor*$B{row})"
            for class_index in layout.class_indices
        ]
        sheet.write_row(
            row,
            [
                f"{name} (on a log scale)" if column in model.counts.transforms else name,
                pooled_variances[column_index],
                *model.gaussians.mean[:, column_index],
                *unfloored_variances[:, column_index],
                *pair_formulas(floor_formulas, model.gaussians.variance[:, column_index].tolist()),
            ],
        )


def write_categories_sheet(writer: WorkbookWriter, layout: WorkbookLayout) -> None:
    """Write CATEGORIES_SHEET: column, value, counts by class, parameters by class."""
    model = layout.model
    caption = "Each parameter is (count + alpha) / (the class's count in that column + alpha × the column's values)."
    sheet = writer.add_sheet(CATEGORIES_SHEET, "What each category says", caption)
    class_headers = _format_class_headers(model, ["Count in {}", "P(value | {})"])
    sheet.write_header(["Column", "Value", *class_headers], text_column_count=2)
    sheet.worksheet.freeze_panes(row=HEADER_ROW, col=2)
    first_row = FIRST_DATA_ROW
    for column, value_rows in layout.category_rows.items():
        likelihood = model.category_likelihoods[column]
        private_value_count = likelihood.vocabulary_size - len(value_rows)
        row_count = len(value_rows) + bool(private_value_count)
        templates = [
            _build_smoothed_probability_formula(
                count=f"{xl_col_to_name(2 + class_index)}{{row}}",
                total=f"SUM({format_column_range(2 + class_index, first_row, row_count)})",
                outcome_count=str(likelihood.vocabulary_size),
                is_total_zero=likelihood.denominator_counts[class_index] == 0,
            )
            for class_index in layout.class_indices
        ]
        probabilities = likelihood.compute_probabilities(np.array(list(value_rows), np.intp)).T.tolist()
        for (value_id, row), value_probabilities in zip(value_rows.items(), probabilities, strict=True):
            value = likelihood.term_counts.vocabulary[value_id]
            counts = likelihood.term_counts.counts[:, value_id].tolist()
            formulas = (template.format(row=row) for template in templates)
            sheet.write_row(
                row, [model.get_column_name(column), value, *counts, *pair_formulas(formulas, value_probabilities)]
            )
        if private_value_count:
            listed_counts = likelihood.term_counts.counts[:, list(value_rows)].sum(axis=1)
            private_counts = (likelihood.denominator_counts - listed_counts).tolist()
            label = f"({format_count(private_value_count, 'value')} not named)"
            sheet.write_row(first_row + len(value_rows), [model.get_column_name(column), label, *private_counts])
        first_row += row_count


def _write_rare_terms_sheet(writer: WorkbookWriter, layout: WorkbookLayout, rare_term_count: int) -> None:
    caption = "These are tallied by their counts and not named. They still enter every total exactly."
    sheet = writer.add_sheet(RARE_TERMS_SHEET, f"The {rare_term_count:,} other words", caption)
    sheet.write_header(["Count", *_format_class_headers(layout.model, ["Words with that count in {}"])])
    histogram_rows = np.column_stack(layout.rare_term_histogram).tolist()
    for row, cells in enumerate(histogram_rows, FIRST_DATA_ROW):
        sheet.write_row(row, cells)


def _format_class_headers(model: Model, templates: Iterable[str]) -> list[str]:
    return [template.format(class_name) for template in templates for class_name in model.display_names]


def _build_term_formula_template(layout: WorkbookLayout, likelihood: DiscreteLikelihood, class_index: int) -> str:
    """Return the formula of a term's parameter for `class_index`, with a `{row}` placeholder."""
    count = f"{xl_col_to_name(1 + class_index)}{{row}}"
    total_row = CLASS_COUNT_ROW if likelihood.scores_absent_terms else TERM_TOTAL_ROW
    if likelihood.uses_complement_counts:
        count = f"SUM($B{{row}}:${xl_col_to_name(layout.class_count)}{{row}})-{count}"
        total_row = COMPLEMENT_TOTAL_ROW
    return _build_smoothed_probability_formula(
        count=count,
        total=format_constant_reference(total_row, class_index),
        outcome_count="2" if likelihood.scores_absent_terms else "vocabulary",
        is_total_zero=likelihood.denominator_counts[class_index] == 0,
    )


def _build_smoothed_probability_formula(*, count: str, total: str, outcome_count: str, is_total_zero: bool) -> str:
    """Return `compute_smoothed_probability` as a formula. With `is_total_zero`, 0/0 at alpha 0 takes its limit."""
    fraction = f"({count}+alpha)/({total}+alpha*{outcome_count})"
    return f"=IF({total}+alpha=0,1/{outcome_count},{fraction})" if is_total_zero else f"={fraction}"
