"""File readers (bytes to `RawTable`) and writers."""
