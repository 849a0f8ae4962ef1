"""Diagnostics from reading a file into a table."""

from nbcore.data.diagnostics.base import CellValue, ColumnName, Diagnostic, EncodingName, Severity


class EncodingGuessed(Diagnostic, frozen=True):
    """`example` is the first non-ASCII text, as decoded."""

    encoding: EncodingName
    example: CellValue | None


class HeaderGuessed(Diagnostic, frozen=True):
    """The evidence on whether the first row is a header is inconclusive."""

    first_row: CellValue
    is_header: bool


class TitleLinesSkipped(Diagnostic, frozen=True):
    """Lines above the table were skipped."""

    line_count: int
    first_line: CellValue
    severity = Severity.INFO


class SubheaderSkipped(Diagnostic, frozen=True):
    """A second header row was skipped."""

    row: CellValue


class RepeatedHeadersSkipped(Diagnostic, frozen=True):
    """Rows that repeat the header were skipped."""

    row_count: int


class FooterLinesSkipped(Diagnostic, frozen=True):
    """Lines below the table were skipped."""

    line_count: int
    first_line: CellValue


class SuspiciousMultilineCell(Diagnostic, frozen=True):
    """A quoted cell spans lines that have the shape of rows."""

    line_number: int
    severity = Severity.WARNING


class UnpairedQuotesKept(Diagnostic, frozen=True):
    """Quote characters do not pair up, so they were read as literal text."""

    severity = Severity.INFO


class ShortRowsPadded(Diagnostic, frozen=True):
    """Rows with fewer than `column_count` cells were padded with empty cells."""

    row_count: int
    column_count: int
    first_line_number: int
    severity = Severity.WARNING


class SheetSelected(Diagnostic, frozen=True):
    """One of several worksheets was read."""

    sheet: CellValue
    alternatives: tuple[CellValue, ...]


class ArchiveMemberSelected(Diagnostic, frozen=True):
    """One of several archive members was read."""

    member: CellValue
    alternatives: tuple[CellValue, ...]


class ClassDirectoriesRead(Diagnostic, frozen=True):
    """Each file of an archive became a row, labeled with the name of its directory."""

    file_count: int
    severity = Severity.INFO


class ArchiveFilesSkipped(Diagnostic, frozen=True):
    """Files that are not text files in a class directory were not read."""

    file_count: int


class MemberNamesGuessed(Diagnostic, frozen=True):
    """The member names of an archive declare no encoding. `example` is one of them, as decoded."""

    encoding: EncodingName
    example: CellValue


class LineLabelsRead(Diagnostic, frozen=True):
    """The label is the first word of each line if `is_label_first`, and otherwise follows its last `@`."""

    is_label_first: bool


class RowWeightsIgnored(Diagnostic, frozen=True):
    """Rows have a weight other than 1, which the model does not use."""

    row_count: int
    severity = Severity.WARNING


class AnnotatorsDisagreed(Diagnostic, frozen=True):
    """Rows have conflicting annotations, which were resolved by majority."""

    row_count: int


class HiddenRowsRead(Diagnostic, frozen=True):
    """Hidden or filtered worksheet rows were read. `first_row_numbers` are one-based."""

    row_count: int
    first_row_numbers: tuple[int, ...]


class UncachedFormulas(Diagnostic, frozen=True):
    """Formula cells in `columns` have no stored result, so they are empty."""

    cell_count: int
    first_row_number: int
    columns: tuple[ColumnName, ...]
    severity = Severity.WARNING
