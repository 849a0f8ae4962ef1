"""Rendering of the demo page."""

from base64 import b64encode
from importlib import resources
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined

from nbcore.components import read_component_source
from nbcore.export.content import GENERATOR_CREDIT
from nbcore.export.demo.bundler import bundle_modules
from nbcore.export.demo.notes import describe_decision_settings, describe_model_difference, describe_page_contents
from nbcore.export.demo.payload import build_payload
from nbcore.export.demo.variant import DemoVariant
from nbcore.presentation.glossary import GLOSSARY

_COMPONENT_NAMES = ("message", "stepper", "confusion")


def render_demo_page(variant: DemoVariant) -> bytes:
    """Return the page of `variant` as UTF-8 HTML."""
    return render_asset_template(
        "page.html",
        title=variant.content.deck_title,
        source_name=variant.content.title,
        description=variant.content.description,
        data=build_payload(variant),
        component_styles={name: read_component_source(f"{name}.css") for name in _COMPONENT_NAMES},
        script=bundle_modules("export/demo/assets/main.js"),
        alpha_help=GLOSSARY["Alpha"],
        model_difference=describe_model_difference(variant),
        decision_settings=describe_decision_settings(variant),
        page_contents=describe_page_contents(variant),
    )


def render_asset_template(template_name: str, **variables: Any) -> bytes:
    """Render the template `template_name` in assets/, which extends base.html, as UTF-8."""
    environment = Environment(
        loader=FunctionLoader(lambda name: _read_asset(name).decode()),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "allow_nan": False, "separators": (",", ":")}
    html = environment.get_template(template_name).render(
        font=b64encode(_read_asset("source-sans-3.woff2")).decode(),
        icon=b64encode(read_component_source("icon.svg").encode()).decode(),
        generator_credit=GENERATOR_CREDIT,
        **variables,
    )
    return html.encode(errors="replace")


def _read_asset(file_name: str) -> bytes:
    return resources.read_binary("nbcore.export.demo", "assets", file_name)
