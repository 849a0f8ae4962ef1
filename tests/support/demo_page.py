"""Build demo pages, and read their results in Chromium."""

import json
import re

from nbcore.export.content import ReportContent
from nbcore.export.demo.page import render_demo_page
from nbcore.export.demo.variant import build_demo_variant
from nbcore.training.project import Project

_SCORE_EXAMPLES_SCRIPT = """examples => examples.map(({ message, values }) => {
    const controls = [...document.querySelectorAll("textarea, #fields :is(input, select)")]
    const valuesByColumn = new Map(values)
    for (const control of controls) control.value = control.name ? valuesByColumn.get(control.name) ?? "" : message
    controls[0].dispatchEvent(new Event("input", { bubbles: true }))
    const output = document.querySelector("output")
    return [output.dataset.posterior, output.textContent, Boolean(document.querySelector("#review.warning"))]
})"""


def build_content(study, settings, *, all_terms=False, title="data.csv"):
    project = Project(study, title, settings)
    return ReportContent(title, project.model, project.run, includes_all_terms=all_terms, project=project)


def render_content(content):
    return render_demo_page(build_demo_variant(content)).decode()


def parse_payload(html):
    return json.loads(re.search(r'<script id="data" type="application/json">(.*?)</script>', html, re.DOTALL)[1])


def score_examples(page, examples):
    """Enter each of `examples`, and return its posterior by class, its verdict and whether it needs review."""
    arguments = [
        {"message": example.message, "values": list(map(list, example.values.items()))} for example in examples
    ]
    results = page.evaluate(_SCORE_EXAMPLES_SCRIPT, arguments)
    return [(json.loads(posterior), verdict, needs_review) for posterior, verdict, needs_review in results]


def select_alpha(page, alpha):
    alphas = page.evaluate("JSON.parse(document.getElementById('data').textContent).steps.map(step => step.alpha)")
    page.locator("#alpha").fill(str(alphas.index(alpha)))
