"""The options `--text` and `--row`, which give a command one example."""

from argparse import ArgumentParser, Namespace

from nbcore.cli.arguments import parse_json_object
from nbcore.cli.output import MAX_LISTED_COLUMNS
from nbcore.data.example import Example
from nbcore.errors import InputError
from nbcore.formatting.strings import format_list
from nbcore.model.classifier import Model
from nbcore.model.column_mapping import get_known_categories


def add_example_arguments(parser: ArgumentParser, purpose: str, *, is_required: bool = False) -> None:
    """Add `--text` and `--row` to `parser`. `purpose` completes their help, as in "the row to explain"."""
    group = parser.add_mutually_exclusive_group(required=is_required)
    default_help = "" if is_required else " (default: a common phrase)"
    group.add_argument("--text", metavar="MESSAGE", help=f"the message to {purpose}{default_help}")
    group.add_argument("--row", metavar="JSON", help=f'the row to {purpose}, such as {{"age": 30, "sex": "male"}}')


def parse_example_arguments(arguments: Namespace, model: Model) -> Example | None:
    """Parse `--row` or `--text` as an input of `model`. Return None if neither was given."""
    if arguments.row is not None:
        cells = parse_json_object(arguments.row, "--row")
        return Example.from_cells(cells, model.kinds, model.settings.decimal, get_known_categories(model))
    if arguments.text is None:
        return None
    if not model.text_likelihood:
        columns = format_list(list(model.kinds), MAX_LISTED_COLUMNS)
        raise InputError(f"--text needs a model with a text column; use --row with values for {columns}.")
    # Undecodable bytes in `sys.argv` become lone surrogates, which Arrow rejects.
    return Example(arguments.text.encode(errors="replace").decode())
