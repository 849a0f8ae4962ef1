"""The worked example sheet: one prediction, in formulas that reference the parameter sheets."""

from collections.abc import Iterable

from nbcore.export.workbook.calibration_sheet import build_correction_formula, get_correction_label
from nbcore.export.workbook.layout import (
    CATEGORIES_SHEET,
    CLASS_COUNT_ROW,
    EXAMPLE_FIRST_CLASS_COLUMN,
    EXAMPLE_LOG_PRIOR_ROW,
    EXAMPLE_SHEET,
    NUMERIC_SHEET,
    PRIOR_ROW,
    TERMS_SHEET,
    WorkbookLayout,
    format_constant_reference,
)
from nbcore.export.workbook.sheet_writer import (
    FIRST_DATA_ROW,
    IMPOSSIBLE_TEXT,
    Cell,
    Formula,
    SheetWriter,
    StyledCell,
    WorkbookWriter,
    format_cell_reference,
    format_column_range,
    format_row_range,
    pair_formulas,
)
from nbcore.formatting.strings import format_list, quote_text, truncate_text
from nbcore.inspection.feature_contributions import FeatureContribution
from nbcore.model.classifier import TIE_ABSOLUTE_TOLERANCE, TIE_RELATIVE_TOLERANCE
from nbcore.model.transforms import LogTransform
from nbcore.presentation.ignored_features import describe_ignore_reason

_PREDICTION_ROW = 4
_CLASS_NAMES_ROW = 6
_POSTERIOR_ROW = 7
_RELATIVE_SCORE_ROW = 8
_SCORE_ROW = 9
_THRESHOLDED_SCORE_ROW = 10
_CONTRIBUTIONS_HEADER_ROW = 12
# Column A holds a feature, B its count or value, and C a term's row in TERMS_SHEET.
_TERM_ROW_COLUMN = 2

_IMPOSSIBLE_LITERAL = f'"{IMPOSSIBLE_TEXT}"'
# Common characters that a tokenizer may replace and that LOWER leaves unchanged.
_FOLDED_CHARACTERS = "’ßς"
_MAX_TITLE_MESSAGE_LENGTH = 200
_MAX_LISTED_IGNORED_FEATURES = 20


def write_example_sheet(writer: WorkbookWriter, layout: WorkbookLayout, is_synthetic: bool) -> None:
    """Write EXAMPLE_SHEET for `layout.explanation`. `is_synthetic` marks an example that the user did not give."""
    title = "A made-up example" if is_synthetic else "One decision"
    if message := " ".join(layout.explanation.example.message.split()):
        title += f": {truncate_text(message, _MAX_TITLE_MESSAGE_LENGTH)}"
    caption = "Each line adds the natural logarithm of its factor to a class's score. Yellow cells can be changed."
    sheet = writer.add_sheet(EXAMPLE_SHEET, title, caption)
    _write_contributions(sheet, layout)
    _write_scores(sheet, layout)
    _write_prediction(sheet, layout)
    sheet.worksheet.set_column(0, 0, width=38)


def _write_contributions(sheet: SheetWriter, layout: WorkbookLayout) -> None:
    explanation = layout.explanation
    model = layout.model
    term_row_header = f"Row in {TERMS_SHEET}" if model.text_likelihood else ""
    sheet.write_header(
        ["Evidence", "Times, or value", term_row_header, *model.display_names], _CONTRIBUTIONS_HEADER_ROW
    )
    formulas = [_build_log_formula(format_constant_reference(PRIOR_ROW, index)) for index in layout.class_indices]
    prior_label = "Prior" if model.has_prior else "Level start"
    _write_class_row(sheet, EXAMPLE_LOG_PRIOR_ROW, prior_label, pair_formulas(formulas, model.log_prior))

    term_rows = {term_id: row for row, term_id in enumerate(layout.listed_term_ids.tolist(), FIRST_DATA_ROW)}
    for row, contribution in enumerate(explanation.terms, EXAMPLE_LOG_PRIOR_ROW + 1):
        feature_cells = _build_feature_cells(layout, contribution, row, term_rows)
        formulas = [_build_contribution_formula(layout, contribution, row, index) for index in layout.class_indices]
        sheet.write_row(row, [*feature_cells, *pair_formulas(formulas, contribution.log_likelihood)])

    if explanation.ignored:
        labels = [f"{quote_text(item.display_name)} ({describe_ignore_reason(item)})" for item in explanation.ignored]
        caption = f"Left out: {format_list(labels, _MAX_LISTED_IGNORED_FEATURES)}"
        sheet.write_row(EXAMPLE_LOG_PRIOR_ROW + len(explanation.terms) + 2, [StyledCell(caption, "caption")])


def _write_scores(sheet: SheetWriter, layout: WorkbookLayout) -> None:
    explanation = layout.explanation
    model = layout.model
    sheet.write_header(["Result", "", "", *model.display_names], _CLASS_NAMES_ROW)
    contribution_ranges = [
        format_column_range(EXAMPLE_FIRST_CLASS_COLUMN + class_index, EXAMPLE_LOG_PRIOR_ROW, 1 + len(explanation.terms))
        for class_index in layout.class_indices
    ]
    score_formulas = [
        f"=IF(COUNTIF({cells},{_IMPOSSIBLE_LITERAL})>0,{_IMPOSSIBLE_LITERAL},SUM({cells}))"
        for cells in contribution_ranges
    ]
    score_cells = pair_formulas(score_formulas, explanation.scores)
    _write_class_row(sheet, _SCORE_ROW, "Log score (the lines below, added up)", score_cells)

    # Subtracting the maximum score keeps the posterior of a long message from underflowing to 0/0.
    score_range = _format_class_range(layout, _SCORE_ROW)
    relative_formulas = [
        f"=IF(ISNUMBER({cell}),EXP({cell}-MAX({score_range})),0)" for cell in _format_class_cells(layout, _SCORE_ROW)
    ]
    relative_cells = pair_formulas(relative_formulas, explanation.posterior / (explanation.posterior.max() or 1))
    _write_class_row(sheet, _RELATIVE_SCORE_ROW, "Score, as a share of the best", relative_cells)

    normalizer = f"MAX(1,SUM({_format_class_range(layout, _RELATIVE_SCORE_ROW)}))"
    posterior_cells = [
        Formula(f"={cell}/{normalizer}", explanation.posterior[class_index], style="posterior")
        for class_index, cell in enumerate(_format_class_cells(layout, _RELATIVE_SCORE_ROW))
    ]
    posterior_label = "Posterior" if model.has_prior else "Share of the score"
    _write_class_row(sheet, _POSTERIOR_ROW, StyledCell(posterior_label, "bold"), posterior_cells)


def _write_prediction(sheet: SheetWriter, layout: WorkbookLayout) -> None:
    """Write `Model.compute_top_class_mask` as formulas."""
    model = layout.model
    score_row = _SCORE_ROW
    if model.settings.threshold is not None:
        _write_thresholded_scores(sheet, layout)
        score_row = _THRESHOLDED_SCORE_ROW
    scores = _format_class_range(layout, score_row)
    tolerance = f"{TIE_ABSOLUTE_TOLERANCE:G}+{TIE_RELATIVE_TOLERANCE:G}*ABS(MAX({scores}))"
    is_tie = f"IF(COUNT({scores})>1,MAX({scores})-LARGE({scores},2)<{tolerance},FALSE)"
    top_class_name = f"INDEX({_format_class_range(layout, _CLASS_NAMES_ROW)},MATCH(MAX({scores}),{scores},0))"
    formula = f'=IF(COUNT({scores})=0,"no winner",IF({is_tie},"a tie",{top_class_name}))'
    match layout.explanation.top_classes:
        case []:
            cached_value = "no winner"
        case [class_index]:
            cached_value = model.display_names[class_index]
        case _:
            cached_value = "a tie"
    sheet.write_row(_PREDICTION_ROW, [StyledCell("Verdict", "bold"), Formula(formula, cached_value, style="bold")])


def _write_thresholded_scores(sheet: SheetWriter, layout: WorkbookLayout) -> None:
    """Write the scores again, with "out" for each class that the threshold excludes."""
    explanation = layout.explanation
    positive_class = layout.model.positive_class_index
    posterior_cell = format_cell_reference(EXAMPLE_FIRST_CLASS_COLUMN + positive_class, _POSTERIOR_ROW)
    meets_threshold = f"{posterior_cell}>=threshold*(1-1E-12)"
    is_predicted_positive = explanation.top_classes == [positive_class]
    cells = []
    for class_index, score_cell in enumerate(_format_class_cells(layout, _SCORE_ROW)):
        is_positive_class = class_index == positive_class
        branches = f'{score_cell},"out"' if is_positive_class else f'"out",{score_cell}'
        cached_value = explanation.scores[class_index] if is_predicted_positive == is_positive_class else "out"
        cells.append(Formula(f"=IF({meets_threshold},{branches})", cached_value))
    _write_class_row(sheet, _THRESHOLDED_SCORE_ROW, "Still in, after the threshold", cells)


def _write_class_row(sheet: SheetWriter, row: int, label: Cell, class_cells: Iterable[Cell]) -> None:
    sheet.write_row(row, [label, None, None, *class_cells])


def _format_class_cells(layout: WorkbookLayout, row: int) -> list[str]:
    return [
        format_cell_reference(EXAMPLE_FIRST_CLASS_COLUMN + class_index, row) for class_index in layout.class_indices
    ]


def _format_class_range(layout: WorkbookLayout, row: int) -> str:
    return format_row_range(EXAMPLE_FIRST_CLASS_COLUMN, layout.class_count, row)


def _build_feature_cells(
    layout: WorkbookLayout, contribution: FeatureContribution, row: int, term_rows: dict[int, int]
) -> list[Cell]:
    """Return columns A to C of a contribution's `row`. `term_rows` maps a term id to its row in TERMS_SHEET."""
    match contribution.kind:
        case "word":
            lookup = Formula(_build_term_lookup_formula(layout, f"A{row}"), term_rows[contribution.feature_index])
            count = 1 if layout.model.settings.uses_binary_counts else StyledCell(contribution.times, "input")
            return [StyledCell(contribution.feature, "text_input"), count, lookup]
        case "absent":
            return ["All the words that it lacks", None, None]
        case "number":
            return [contribution.display_name, StyledCell(contribution.value or 0, "input"), None]
        case "category":
            return [contribution.display_name, contribution.value, None]
        case "correction":
            return [get_correction_label(contribution), None, None]


def _build_term_lookup_formula(layout: WorkbookLayout, cell: str) -> str:
    """Return a formula for the row in TERMS_SHEET of the term in `cell`, as typed or else normalized; 0 if unknown."""
    terms = layout.format_term_range(0)
    normalized = f"LOWER(TRIM({cell}))"
    for character in _FOLDED_CHARACTERS:
        normalized = f'SUBSTITUTE({normalized},"{character}","{layout.model.tokenizer.normalize_text(character)}")'
    # MATCH would treat * and ? in a term as wildcards.
    exact_row, normalized_row = (f"SUMPRODUCT(EXACT({terms},{text})*ROW({terms}))" for text in (cell, normalized))
    return f"=IF({exact_row}>0,{exact_row},{normalized_row})"


def _build_contribution_formula(
    layout: WorkbookLayout, contribution: FeatureContribution, row: int, class_index: int
) -> str:
    match contribution.kind:
        case "word":
            return f"=IF($B{row}*$C{row}=0,0,{_build_term_formula(layout, row, class_index).removeprefix('=')})"
        case "absent":
            return _build_absent_terms_formula(layout, row, class_index)
        case "number":
            return _build_log_density_formula(layout, contribution, row, class_index)
        case "category":
            parameter_column = 2 + layout.class_count + class_index
            parameter_row = layout.category_rows[contribution.feature][contribution.feature_index]
            return _build_log_formula(format_cell_reference(parameter_column, parameter_row, CATEGORIES_SHEET))
        case "correction":
            return build_correction_formula(layout, contribution, class_index)


def _build_log_formula(factor: str, multiplier: str = "") -> str:
    return f"=IF({factor}>0,{multiplier}LN({factor}),{_IMPOSSIBLE_LITERAL})"


def _build_log_density_formula(
    layout: WorkbookLayout, contribution: FeatureContribution, row: int, class_index: int
) -> str:
    parameter_row = layout.numeric_rows[contribution.feature_index]
    mean_column = 2 + class_index
    floored_variance_column = mean_column + 2 * layout.class_count
    mean = format_cell_reference(mean_column, parameter_row, NUMERIC_SHEET)
    variance = format_cell_reference(floored_variance_column, parameter_row, NUMERIC_SHEET)
    value = f"$B{row}"
    transform = layout.model.counts.transforms.get(contribution.feature)
    if isinstance(transform, LogTransform):
        value = f"SIGN({value})*LN(1+ABS({value})/{transform.unit:G})"
    return f"=IF(ISNUMBER($B{row}),-0.5*({value}-{mean})^2/{variance}-0.5*LN(2*PI()*{variance}),0)"


def _build_term_formula(layout: WorkbookLayout, row: int, class_index: int) -> str:
    # The ranges start at row 1, so that INDEX takes the row number in column C.
    first_column = 1 + layout.class_count
    last_row = FIRST_DATA_ROW + len(layout.listed_term_ids)
    parameter = f"INDEX({format_column_range(first_column + class_index, 1, last_row, TERMS_SHEET)},$C{row})"
    if not layout.model.required_text_likelihood.uses_complement_counts:
        return _build_log_formula(parameter, multiplier=f"$B{row}*")
    # At alpha 0, a term that occurs in one class only makes all other classes impossible.
    first_cell = format_cell_reference(first_column, 1, TERMS_SHEET)
    last_cell = format_cell_reference(2 * layout.class_count, last_row)
    min_parameter = f"MIN(INDEX({first_cell}:{last_cell},$C{row},0))"
    return f"=IF({min_parameter}>0,-$B{row}*LN({parameter}),IF({parameter}=0,0,{_IMPOSSIBLE_LITERAL}))"


def _build_absent_terms_formula(layout: WorkbookLayout, row: int, class_index: int) -> str:
    """Return the sum of ln(1 − P) over the vocabulary terms that are not in a row above `row`."""
    class_row_count = format_constant_reference(CLASS_COUNT_ROW, class_index)

    def format_log_absence(counts: str, is_absent: str) -> str:
        return f"LN(({class_row_count}-{counts}+alpha)/({class_row_count}+2*alpha)*{is_absent}+(1-{is_absent}))"

    counts = layout.format_term_range(1 + class_index)
    present_term_rows = format_column_range(_TERM_ROW_COLUMN, EXAMPLE_LOG_PRIOR_ROW, row - EXAMPLE_LOG_PRIOR_ROW)
    is_absent = f"ISNA(MATCH(ROW({counts}),{present_term_rows},0))"
    total = f"SUMPRODUCT({format_log_absence(counts, is_absent)})" if len(layout.listed_term_ids) else "0"
    if layout.rare_term_row_count:
        frequencies = layout.format_rare_term_range(1 + class_index)
        log_absence = format_log_absence(layout.format_rare_term_range(0), f"({frequencies}>0)")
        total += f"+SUMPRODUCT({frequencies}*{log_absence})"
    return f"=IFERROR({total},{_IMPOSSIBLE_LITERAL})"
