"""The sheet of editable hyperparameters and per-class totals."""

from xlsxwriter.utility import xl_col_to_name

from nbcore.export.workbook.layout import (
    ALPHA_ROW,
    CLASS_COUNT_ROW,
    CLASS_ROW,
    COMPLEMENT_TOTAL_ROW,
    CONSTANTS_SHEET,
    PRIOR_ROW,
    TERM_TOTAL_ROW,
    THRESHOLD_ROW,
    VARIANCE_FLOOR_ROW,
    VOCABULARY_ROW,
    WorkbookLayout,
    format_constant_reference,
)
from nbcore.export.workbook.sheet_writer import Cell, Formula, SheetWriter, StyledCell, WorkbookWriter, pair_formulas
from nbcore.model.classifier import Model
from nbcore.model.discrete import DiscreteLikelihood
from nbcore.settings import SETTING_SPECS

# Cell validation has closed bounds only, so an exclusive minimum is raised by this much.
_EXCLUSIVE_MINIMUM_OFFSET = 1e-15


def write_constants_sheet(writer: WorkbookWriter, layout: WorkbookLayout, title: str) -> None:
    """Write CONSTANTS_SHEET under `title`, and define the names that formulas use, such as `alpha`."""
    model = layout.model
    likelihood = model.text_likelihood
    sheet = writer.add_sheet(
        CONSTANTS_SHEET, title, "Change a yellow cell, and the parameters and the worked example follow."
    )

    def write_setting_row(row: int, setting_name: str, caption: str) -> None:
        spec = SETTING_SPECS[setting_name]
        value = getattr(model.settings, setting_name)
        sheet.write_row(row, [spec.label, StyledCell(value, "input"), StyledCell(caption, "caption")])
        writer.workbook.define_name(setting_name, f"={format_constant_reference(row)}")
        if bounds := spec.bounds:
            minimum = bounds.minimum + _EXCLUSIVE_MINIMUM_OFFSET if bounds.excludes_minimum else bounds.minimum
            rule = {"validate": "decimal", "criteria": "between", "minimum": minimum, "maximum": bounds.maximum}
            sheet.worksheet.data_validation(f"B{row}", rule)

    uses_alpha = model.has_discrete_features
    caption = "A pretend count added to every word and category." if uses_alpha else "Unused by numbers."
    write_setting_row(ALPHA_ROW, "alpha", caption)
    if layout.numeric_rows:
        caption = "The narrowest that a bell may be, as a share of its column's overall variance."
        write_setting_row(VARIANCE_FLOOR_ROW, "variance_floor", caption)
    if model.settings.threshold is not None:
        caption = f"“{model.display_names[model.positive_class_index]}” is called from this probability up."
        write_setting_row(THRESHOLD_ROW, "threshold", caption)

    sheet.write_header(["Class", *model.display_names], CLASS_ROW)
    sheet.write_row(CLASS_COUNT_ROW, ["Training rows", *model.counts.class_counts.tolist()])
    prior_label = "Prior" if model.has_prior else "Start (the model has no prior)"
    sheet.write_row(PRIOR_ROW, [prior_label, *(_build_prior_cell(model, index) for index in layout.class_indices)])
    if likelihood:
        _write_term_totals(sheet, layout, likelihood)
        writer.workbook.define_name("vocabulary", f"={format_constant_reference(VOCABULARY_ROW)}")


def _build_prior_cell(model: Model, class_index: int) -> Cell:
    if model.settings.priors != "learnt" or not model.has_prior:
        return float(model.prior[class_index])
    count_cell = _format_class_cell(class_index, CLASS_COUNT_ROW)
    return Formula(f"={count_cell}/SUM({_format_class_range(model, CLASS_COUNT_ROW)})", model.prior[class_index])


def _write_term_totals(sheet: SheetWriter, layout: WorkbookLayout, likelihood: DiscreteLikelihood) -> None:
    model = layout.model
    size_formula = f"=COUNT({layout.format_term_range(1)})"
    if layout.rare_term_row_count:
        size_formula += f"+SUM({layout.format_rare_term_range(1)})"
    caption = f"The distinct words that the model knows. The text model is {model.settings.text_model}."
    sheet.write_row(
        VOCABULARY_ROW,
        ["Vocabulary", Formula(size_formula, likelihood.vocabulary_size), StyledCell(caption, "caption")],
    )

    total_formulas = [_build_token_total_formula(layout, class_index) for class_index in layout.class_indices]
    total_cells = pair_formulas(total_formulas, likelihood.class_token_counts.tolist())
    sheet.write_row(TERM_TOTAL_ROW, ["Words in the class", *total_cells])

    if likelihood.uses_complement_counts:
        complement_formulas = [
            f"=SUM({_format_class_range(model, TERM_TOTAL_ROW)})-{_format_class_cell(class_index, TERM_TOTAL_ROW)}"
            for class_index in layout.class_indices
        ]
        complement_cells = pair_formulas(complement_formulas, likelihood.denominator_counts.tolist())
        sheet.write_row(COMPLEMENT_TOTAL_ROW, ["Words in all other classes", *complement_cells])


def _build_token_total_formula(layout: WorkbookLayout, class_index: int) -> str:
    formula = f"=SUM({layout.format_term_range(1 + class_index)})"
    if layout.rare_term_row_count:
        formula += f"+SUMPRODUCT({layout.format_rare_term_range(0)},{layout.format_rare_term_range(1 + class_index)})"
    return formula


def _format_class_cell(class_index: int, row: int) -> str:
    return f"{xl_col_to_name(1 + class_index)}{row}"


def _format_class_range(model: Model, row: int) -> str:
    return f"$B{row}:${xl_col_to_name(len(model.classes))}{row}"
