"""Worksheet properties that Calamine does not report: percent formats, hidden ranges and uncalculated formulas."""

import io
import posixpath
import re
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from nbcore.io.source import ByteSource

type CellCoordinate = tuple[int, int]
_BUILT_IN_PERCENT_FORMAT_IDS = ("9", "10")
# Quoted text, an escaped, padding or fill character, and a bracketed color or condition.
_FORMAT_LITERAL_PATTERN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_HIDDEN_OR_FORMULA_PATTERNS = (re.compile(rb"""hidden=["'][1t]"""), re.compile(rb"</(?:\w+:)?f>"))
_CELL_REFERENCE_PATTERN = re.compile(r"([A-Z]{1,3})\d+")
_TRUE_VALUES = ("1", "true")
_ODS_HIDDEN_VALUES = ("collapse", "filter")


@dataclass
class SheetFormatting:
    """Zero-based sheet coordinates. Ranges are not expanded, because one may cover the rest of the sheet."""

    percent_cells: list[tuple[range, range]] = field(default_factory=list)
    uncached_formula_cells: list[CellCoordinate] = field(default_factory=list)
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)


def parse_column_reference(reference: bytes) -> int:
    """Return the one-based column number of a base-26 `reference` such as `AB`."""
    return sum((letter - ord("A") + 1) * 26**exponent for exponent, letter in enumerate(reversed(reference)))


def read_sheet_formatting(source: ByteSource, sheet_name: str) -> SheetFormatting:
    """Return the formatting of `sheet_name` in an xlsx, xls or ods workbook. Raise ValueError if it is malformed."""
    with source.open_stream() as stream:
        if not source.read_first_chunk().startswith(b"PK"):
            return _read_xls_formatting(stream.read(), sheet_name)
        try:
            with ZipFile(stream) as archive:
                if "content.xml" in archive.namelist():
                    return _OdsScanner(sheet_name).scan_document(archive.read("content.xml"))
                if "xl/workbook.xml" in archive.namelist():
                    return _read_xlsx_formatting(archive, sheet_name)
        except (expat.ExpatError, ElementTree.ParseError, LookupError) as error:
            raise ValueError(error) from None
    return SheetFormatting()


def _is_percent_format(format_code: str) -> bool:
    return "%" in _FORMAT_LITERAL_PATTERN.sub("", format_code)


def _read_xls_formatting(data: bytes, sheet_name: str) -> SheetFormatting:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            on_demand=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
        sheet = book.sheet_by_name(sheet_name)
    except Exception as error:
        # xlrd reports malformed records with assertion, index and struct errors as well as its own.
        raise ValueError(error) from None
    percent_formats = {key for key, item in book.format_map.items() if _is_percent_format(item.format_str or "")}
    percent_styles = {index for index, style in enumerate(book.xf_list) if style.format_key in percent_formats}
    return SheetFormatting(
        percent_cells=[
            (range(row, row + 1), range(column, column + 1))
            for row in range(sheet.nrows)
            for column in range(sheet.ncols)
            if sheet.cell_xf_index(row, column) in percent_styles
        ],
        hidden_rows=[range(row, row + 1) for row, info in sheet.rowinfo_map.items() if info.hidden],
        hidden_columns=[range(column, column + 1) for column, info in sheet.colinfo_map.items() if info.hidden],
    )


def _read_xlsx_formatting(archive: ZipFile, sheet_name: str) -> SheetFormatting:
    # Excel treats part names as case-insensitive.
    member_names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    def read_part(path: str) -> bytes:
        return archive.read(member_names[path.lower()])

    sheets = ElementTree.fromstring(read_part("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    attributes = {sheet.get("name"): sheet.attrib for sheet in sheets}[sheet_name]
    [relationship_id] = [value for key, value in attributes.items() if key.endswith("}id")]
    relationships = ElementTree.fromstring(read_part("xl/_rels/workbook.xml.rels"))
    target = {item.get("Id"): item.attrib for item in relationships}[relationship_id]["Target"]
    sheet_xml = read_part(target if target.startswith("xl/") else posixpath.join("xl", target).lstrip("/"))
    percent_styles = _find_percent_styles(read_part("xl/styles.xml")) if "xl/styles.xml" in member_names else set()
    # Parsing every cell again is slow, and most sheets have nothing to report.
    if not percent_styles and not any(pattern.search(sheet_xml) for pattern in _HIDDEN_OR_FORMULA_PATTERNS):
        return SheetFormatting()
    return _XlsxScanner(percent_styles).scan_document(sheet_xml)


def _find_percent_styles(styles_xml: bytes) -> set[str]:
    """Return the indices, as strings, of the cell styles that have a percent format."""
    styles = ElementTree.fromstring(styles_xml)
    is_percent_by_id: dict[str | None, bool] = dict.fromkeys(_BUILT_IN_PERCENT_FORMAT_IDS, True)
    for item in styles.iterfind("{*}numFmts/{*}numFmt"):
        is_percent_by_id[item.get("numFmtId")] = _is_percent_format(item.get("formatCode", ""))
    cell_styles = styles.iterfind("{*}cellXfs/{*}xf")
    return {str(index) for index, style in enumerate(cell_styles) if is_percent_by_id.get(style.get("numFmtId"))}


class _XlsxScanner:
    def __init__(self, percent_styles: set[str]) -> None:
        self.percent_styles = percent_styles
        self.formatting = SheetFormatting()
        self.row_index = -1
        # The last explicit cell reference in the row, and the number of cells after it.
        self.reference = ""
        self.column_offset = -1
        self.is_string_result = False
        self.is_value_pending = False
        self.is_in_value = False

    def scan_document(self, document: bytes) -> SheetFormatting:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start_element
        parser.CharacterDataHandler = self._read_characters
        parser.Parse(document, True)
        return self.formatting

    def _get_column_index(self) -> int:
        match = _CELL_REFERENCE_PATTERN.fullmatch(self.reference)
        return (parse_column_reference(match[1].encode()) - 1 if match else 0) + self.column_offset

    def _start_element(self, qualified_name: str, attributes: dict[str, str]) -> None:
        name = qualified_name.rpartition(":")[2]
        self.is_in_value = name == "v"
        if name == "c":
            self.is_value_pending = False
            self.is_string_result = attributes.get("t") == "str"
            self.column_offset = 0 if "r" in attributes else self.column_offset + 1
            self.reference = attributes.get("r", self.reference)
            if attributes.get("s", "0") in self.percent_styles:
                row, column = self.row_index, self._get_column_index()
                self.formatting.percent_cells.append((range(row, row + 1), range(column, column + 1)))
        elif name == "v" and self.is_string_result:
            # An empty string is a valid result.
            self._mark_value_cached()
        # `xm:f` is a formula of a validation rule or a sparkline, not of a cell.
        elif name == "f" and qualified_name != "xm:f":
            self.formatting.uncached_formula_cells.append((self.row_index, self._get_column_index()))
            self.is_value_pending = True
        elif name == "row":
            self.row_index = int(attributes.get("r", self.row_index + 2)) - 1
            self.reference, self.column_offset = "", -1
            if attributes.get("hidden") in _TRUE_VALUES:
                self.formatting.hidden_rows.append(range(self.row_index, self.row_index + 1))
        elif name == "col" and attributes.get("hidden") in _TRUE_VALUES:
            self.formatting.hidden_columns.append(range(int(attributes["min"]) - 1, int(attributes["max"])))

    def _read_characters(self, text: str) -> None:
        if self.is_in_value and text.strip():
            self._mark_value_cached()

    def _mark_value_cached(self) -> None:
        if self.is_value_pending:
            self.formatting.uncached_formula_cells.pop()
            self.is_value_pending = False


class _OdsScanner:
    def __init__(self, sheet_name: str) -> None:
        self.sheet_name = sheet_name
        self.formatting = SheetFormatting()
        self.is_selected_sheet = False
        self.rows = self.cells = self.columns = range(0)

    def scan_document(self, document: bytes) -> SheetFormatting:
        if any(marker in document for marker in (b'"percentage"', b"table:visibility", b"table:formula")):
            parser = expat.ParserCreate()
            parser.StartElementHandler = self._start_element
            parser.Parse(document, True)
        return self.formatting

    def _start_element(self, name: str, attributes: dict[str, str]) -> None:
        if name == "table:table":
            self.is_selected_sheet = attributes.get("table:name") == self.sheet_name
        if not self.is_selected_sheet:
            return
        column_count = int(attributes.get("table:number-columns-repeated", 1))
        is_hidden = attributes.get("table:visibility") in _ODS_HIDDEN_VALUES
        if name == "table:table-column":
            self.columns = range(self.columns.stop, self.columns.stop + column_count)
            if is_hidden:
                self.formatting.hidden_columns.append(self.columns)
        elif name == "table:table-row":
            self.rows = range(self.rows.stop, self.rows.stop + int(attributes.get("table:number-rows-repeated", 1)))
            self.cells = range(0)
            if is_hidden:
                self.formatting.hidden_rows.append(self.rows)
        elif name in ("table:table-cell", "table:covered-table-cell"):
            self.cells = range(self.cells.stop, self.cells.stop + column_count)
            if attributes.get("office:value-type") == "percentage":
                self.formatting.percent_cells.append((self.rows, self.cells))
            if "table:formula" in attributes and not any(key.endswith(":value-type") for key in attributes):
                self.formatting.uncached_formula_cells.append((self.rows.start, self.cells.start))
