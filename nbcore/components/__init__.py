"""The JavaScript and CSS components, which the dashboard mounts and the demo page embeds."""

from functools import cache
from importlib import resources


@cache
def read_component_source(file_name: str) -> str:
    """Return the text of `file_name` in this package."""
    return (resources.files(__name__) / file_name).read_text(encoding="utf-8")
