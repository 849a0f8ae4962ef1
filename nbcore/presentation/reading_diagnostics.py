"""The messages of the diagnostics from reading a file."""

from nbcore.data.diagnostics.reading import (
    AnnotatorsDisagreed,
    ArchiveFilesSkipped,
    ArchiveMemberSelected,
    ClassDirectoriesRead,
    EncodingGuessed,
    FooterLinesSkipped,
    HeaderGuessed,
    HiddenRowsRead,
    LineLabelsRead,
    MemberNamesGuessed,
    RepeatedHeadersSkipped,
    RowWeightsIgnored,
    SheetSelected,
    ShortRowsPadded,
    SubheaderSkipped,
    SuspiciousMultilineCell,
    TitleLinesSkipped,
    UncachedFormulas,
    UnpairedQuotesKept,
)
from nbcore.formatting.strings import format_count, format_quoted_list
from nbcore.presentation.cell_values import format_alternatives, quote_cell


def _format_encoding_guessed(item: EncodingGuessed) -> str:
    example = "" if item.example is None else f", giving text such as {quote_cell(item.example)}"
    return f"The file is not UTF-8 and was read as {item.encoding}{example}. If it is garbled, set the encoding."


def _format_header_guessed(item: HeaderGuessed) -> str:
    interpretation = "column names" if item.is_header else "data"
    return (
        f"The first row, {quote_cell(item.first_row)}, was read as {interpretation}, which is a guess. "
        "Set the header option if that is wrong."
    )


def _format_title_lines_skipped(item: TitleLinesSkipped) -> str:
    return f"Skipped {format_count(item.line_count, 'line')} above the table: {quote_cell(item.first_line)}."


def _format_subheader_skipped(item: SubheaderSkipped) -> str:
    return f"Skipped a row under the header that holds no data: {quote_cell(item.row)}."


def _format_repeated_headers_skipped(item: RepeatedHeadersSkipped) -> str:
    return f"Skipped {format_count(item.row_count, 'row')} repeating the header."


def _format_footer_lines_skipped(item: FooterLinesSkipped) -> str:
    return f"Skipped {format_count(item.line_count, 'line')} below the table: {quote_cell(item.first_line)}."


def _format_suspicious_multiline_cell(item: SuspiciousMultilineCell) -> str:
    return (
        f"The quoted cell on line {item.line_number:,} runs over lines that look like rows of their own. "
        "If they are, remove the stray quotation mark."
    )


def _format_unpaired_quotes_kept(item: UnpairedQuotesKept) -> str:
    return "Quotation marks that do not pair up were kept as part of the text."


def _format_short_rows_padded(item: ShortRowsPadded) -> str:
    return (
        f"{format_count(item.row_count, 'row')} had fewer than {item.column_count} cells, the first on line "
        f"{item.first_line_number:,}; the cells at the end count as empty."
    )


def _format_sheet_selected(item: SheetSelected) -> str:
    alternatives = format_alternatives(item.alternatives)
    return f"Read the largest sheet, {quote_cell(item.sheet)}; you can choose {alternatives}."


def _format_archive_member_selected(item: ArchiveMemberSelected) -> str:
    alternatives = format_alternatives(item.alternatives)
    return f"Read {quote_cell(item.member)} from the zip; you can choose {alternatives} as the sheet."


def _format_class_directories_read(item: ClassDirectoriesRead) -> str:
    return f"Read {format_count(item.file_count, 'file')} as messages, each labelled with the name of its folder."


def _format_archive_files_skipped(item: ArchiveFilesSkipped) -> str:
    return f"Passed over {format_count(item.file_count, 'file')}: only text files in the class folders are messages."


def _format_member_names_guessed(item: MemberNamesGuessed) -> str:
    return (
        f"The names in the zip were read as {item.encoding}, giving {quote_cell(item.example)}. "
        "If that is garbled, rename the classes, or make the zip again with UTF-8 names."
    )


def _format_line_labels_read(item: LineLabelsRead) -> str:
    label = "first word of each line" if item.is_label_first else "text after the last @ of each line"
    return f"The {label} was read as its label. If the lines have no labels, add the header “text”."


def _format_row_weights_ignored(item: RowWeightsIgnored) -> str:
    return (
        f"The file gives a weight to {format_count(item.row_count, 'row')}. Weights are not used: each row counts once."
    )


def _format_annotators_disagreed(item: AnnotatorsDisagreed) -> str:
    return (
        f"The annotators disagree on {format_count(item.row_count, 'row')}. "
        "The commonest answer was taken, or the first in a tie."
    )


def _format_hidden_rows_read(item: HiddenRowsRead) -> str:
    row_numbers = ", ".join(map(str, item.first_row_numbers))
    suffix = ", …" if item.row_count > len(item.first_row_numbers) else ""
    return (
        f"Read {format_count(item.row_count, 'hidden row')} of the sheet ({row_numbers}{suffix}). "
        "To leave hidden or filtered rows out, delete them."
    )


def _format_uncached_formulas(item: UncachedFormulas) -> str:
    location = f" in {format_quoted_list(item.columns)}" if item.columns else ""
    return (
        f"No result is saved for {format_count(item.cell_count, 'formula')}{location}, the first on row "
        f"{item.first_row_number:,}, so those cells count as empty. Open the workbook and save it again."
    )


READING_FORMATTERS = (
    _format_encoding_guessed,
    _format_header_guessed,
    _format_title_lines_skipped,
    _format_subheader_skipped,
    _format_repeated_headers_skipped,
    _format_footer_lines_skipped,
    _format_suspicious_multiline_cell,
    _format_unpaired_quotes_kept,
    _format_short_rows_padded,
    _format_sheet_selected,
    _format_archive_member_selected,
    _format_class_directories_read,
    _format_archive_files_skipped,
    _format_member_names_guessed,
    _format_line_labels_read,
    _format_row_weights_ignored,
    _format_annotators_disagreed,
    _format_hidden_rows_read,
    _format_uncached_formulas,
)
