"""Rendering of the Jinja templates in this package."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_ENVIRONMENT = Environment(
    loader=PackageLoader("nbcore.export", "notebook"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_template(name: str, **context: Any) -> str:
    """Render the template `name`. Every string in `context` is escaped unless it is `Markup`."""
    return _ENVIRONMENT.get_template(name).render(context)
