"""The sheet of calibration weights, and the formulas of the worked example's corrections."""

from nbcore.export.workbook.layout import (
    EXAMPLE_FIRST_CLASS_COLUMN,
    EXAMPLE_LOG_PRIOR_ROW,
    EXAMPLE_SHEET,
    WorkbookLayout,
)
from nbcore.export.workbook.sheet_writer import (
    IMPOSSIBLE_TEXT,
    Cell,
    Formula,
    StyledCell,
    WorkbookWriter,
    format_cell_reference,
    format_column_range,
    format_row_range,
    pair_formulas,
)
from nbcore.inspection.feature_contributions import (
    CLASS_CORRECTION_FEATURE,
    COLUMN_CORRECTION_FEATURE,
    TEXT_CORRECTION_FEATURE,
    FeatureContribution,
)
from nbcore.model.calibration import MAX_COLUMN_LOG_RATIO, Calibration
from nbcore.presentation.corrections import CLASS_CORRECTION_LABEL

CALIBRATION_SHEET = "Calibration"
_TEXT_SCALE_ROW = 4
_LENGTH_EXPONENT_ROW = 5
_TEXT_WEIGHT_ROW = 6
_CLASS_HEADER_ROW = 8
_OFFSET_ROW = 9
_COLUMN_HEADER_ROW = 11
_FIRST_COLUMN_ROW = 12
# Column A holds a name, and B a weight.
_WEIGHT_COLUMN = 1
_FIRST_CLASS_COLUMN = 2
_CORRECTION_LABELS = {
    TEXT_CORRECTION_FEATURE: "Correction for words that overlap",
    COLUMN_CORRECTION_FEATURE: "Correction for columns that overlap",
    CLASS_CORRECTION_FEATURE: CLASS_CORRECTION_LABEL,
}


def write_calibration_sheet(writer: WorkbookWriter, layout: WorkbookLayout, calibration: Calibration) -> None:
    """Write CALIBRATION_SHEET: the weights and offsets, and each column's correction in the worked example."""
    model = layout.model
    caption = f"Fitted on the training rows at alpha {calibration.alpha:g}. They stay put when you change alpha here."
    sheet = writer.add_sheet(CALIBRATION_SHEET, "How much each piece of evidence counts", caption)
    if model.text_likelihood:
        sheet.write_row(_TEXT_SCALE_ROW, ["Weight of a lone word", StyledCell(calibration.text_scale, "input")])
        sheet.write_row(_LENGTH_EXPONENT_ROW, ["Power of the length", StyledCell(calibration.length_exponent, "input")])
        sheet.write_row(_TEXT_WEIGHT_ROW, ["Weight in the worked example", _build_text_weight(layout, calibration)])
    sheet.write_header(["Class", "", *model.display_names], _CLASS_HEADER_ROW)
    offsets = calibration.get_class_offsets(model.classes).tolist()
    sheet.write_row(_OFFSET_ROW, ["Offset", None, *(StyledCell(offset, "input") for offset in offsets)])

    example_rows = {term.feature: (row, term) for row, term in _list_example_terms(layout, "number", "category")}
    if calibration.column_weights:
        correction_headers = [f"Correction for {name}" for name in model.display_names]
        sheet.write_header(["Column", "Weight", *correction_headers], _COLUMN_HEADER_ROW)
    for row, (column, weight) in enumerate(calibration.column_weights.items(), _FIRST_COLUMN_ROW):
        cells: list[Cell] = [model.get_column_name(column), StyledCell(weight, "input")]
        if column in example_rows:
            example_row, term = example_rows[column]
            formulas = [_build_column_formula(layout, row, example_row, index) for index in layout.class_indices]
            cells += pair_formulas(formulas, calibration.compute_column_correction(column, term.log_likelihood))
        sheet.write_row(row, cells)


def get_correction_label(correction: FeatureContribution) -> str:
    """Return a label for `correction` that names no weight, since the weights can be edited."""
    return _CORRECTION_LABELS[correction.feature]


def build_correction_formula(layout: WorkbookLayout, correction: FeatureContribution, class_index: int) -> str:
    """Return `Calibration.compute_corrections` for one `correction` and class, as a formula in EXAMPLE_SHEET."""
    calibration = layout.model.calibration
    assert calibration is not None
    example_column = EXAMPLE_FIRST_CLASS_COLUMN + class_index
    class_column = _FIRST_CLASS_COLUMN + class_index
    excess_weight = f"({format_cell_reference(_WEIGHT_COLUMN, _TEXT_WEIGHT_ROW, CALIBRATION_SHEET)}-1)"
    if correction.feature == TEXT_CORRECTION_FEATURE:
        row_count = len(_list_example_terms(layout, "word", "absent"))
        cells = format_column_range(example_column, EXAMPLE_LOG_PRIOR_ROW + 1, row_count)
        return f'=IF(COUNTIF({cells},"{IMPOSSIBLE_TEXT}")>0,0,{excess_weight}*SUM({cells}))'
    if correction.feature == COLUMN_CORRECTION_FEATURE:
        row_count = len(calibration.column_weights)
        return f"=SUM({format_column_range(class_column, _FIRST_COLUMN_ROW, row_count, CALIBRATION_SHEET)})"
    formula = f"={format_cell_reference(class_column, _OFFSET_ROW, CALIBRATION_SHEET)}"
    if calibration.scales_prior:
        # N() turns IMPOSSIBLE_TEXT into 0.
        formula += f"+{excess_weight}*N({format_cell_reference(example_column, EXAMPLE_LOG_PRIOR_ROW)})"
    return formula


def _list_example_terms(layout: WorkbookLayout, *kinds: str) -> list[tuple[int, FeatureContribution]]:
    """Return the worked example's terms of `kinds`, each with its row in EXAMPLE_SHEET. Words come first there."""
    terms = enumerate(layout.explanation.terms, EXAMPLE_LOG_PRIOR_ROW + 1)
    return [(row, term) for row, term in terms if term.kind in kinds]


def _build_text_weight(layout: WorkbookLayout, calibration: Calibration) -> Formula:
    words = _list_example_terms(layout, "word")
    counts, term_rows = (
        format_column_range(column, EXAMPLE_LOG_PRIOR_ROW + 1, len(words), EXAMPLE_SHEET) for column in (1, 2)
    )
    token_count = f"SUMPRODUCT({counts}*({term_rows}>0))" if words else "0"
    scale, exponent = (format_cell_reference(_WEIGHT_COLUMN, row) for row in (_TEXT_SCALE_ROW, _LENGTH_EXPONENT_ROW))
    weight = calibration.compute_text_weights(sum(term.times for _, term in words))
    return Formula(f"={scale}*MAX(1,{token_count})^{exponent}", float(weight))


def _build_column_formula(layout: WorkbookLayout, row: int, example_row: int, class_index: int) -> str:
    term = format_cell_reference(EXAMPLE_FIRST_CLASS_COLUMN + class_index, example_row, EXAMPLE_SHEET)
    all_terms = format_row_range(EXAMPLE_FIRST_CLASS_COLUMN, layout.class_count, example_row, EXAMPLE_SHEET)
    return f"=IF(ISNUMBER({term}),$B{row}*MAX({term},MAX({all_terms})-{MAX_COLUMN_LOG_RATIO:g})-{term},0)"
