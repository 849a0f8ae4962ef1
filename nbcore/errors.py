"""User-facing exception types."""


class InputError(ValueError):
    """Invalid user input. The message is one line that names the parameter, its value and the remedy."""


class EmptyTableError(InputError):
    """An `InputError` for a valid table with no rows."""


class LineError(InputError):
    """An `InputError` on one line of a file. `problem` is the part of the message after the line number."""

    def __init__(self, line_number: int, problem: str) -> None:
        super().__init__(line_number, problem)
        self.line_number, self.problem = line_number, problem

    def __str__(self) -> str:
        return f"Line {self.line_number:,} {self.problem}"
