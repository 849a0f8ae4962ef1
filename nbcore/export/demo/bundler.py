"""Joins ES modules into one script, because a page that opens from disk cannot import other files.

Only these forms are supported: `import { a, b } from "PATH"`, `import name from "PATH"`, `export default function`,
and `export` before a named function, class or constant.
"""

import posixpath
import re
from importlib import resources

_IMPORT_PATTERN = re.compile(r'^import (?:(?P<names>\{[^}]*\})|(?P<default>\w+)) from "(?P<path>[^"]+)"$', re.MULTILINE)
_EXPORT_PATTERN = re.compile(r"^export (?=(?:function|class|const) (\w+))", re.MULTILINE)
_DEFAULT_EXPORT_PATTERN = re.compile(r"^export default ", re.MULTILINE)


def bundle_modules(entry_path: str) -> str:
    """Return a script that runs the module at `entry_path`, relative to the `nbcore` package, and its imports."""
    definitions: dict[str, str] = {}

    def add_module(path: str) -> None:
        def replace_import(match: re.Match[str]) -> str:
            imported_path = posixpath.normpath(posixpath.join(posixpath.dirname(path), match["path"]))
            if imported_path not in definitions:
                add_module(imported_path)
            target = match["names"] or f"{{ defaultExport: {match['default']} }}"
            return f'const {target} = modules["{imported_path}"]'

        source = _IMPORT_PATTERN.sub(replace_import, resources.read_text("nbcore", path, encoding="utf-8"))
        source = _DEFAULT_EXPORT_PATTERN.sub("export const defaultExport = ", source)
        exports = ", ".join(_EXPORT_PATTERN.findall(source))
        body = _EXPORT_PATTERN.sub("", source)
        definitions[path] = f'modules["{path}"] = (() => {{\n{body}return {{ {exports} }}\n}})()\n'

    add_module(entry_path)
    return "\n".join(["const modules = {}", *definitions.values()])
