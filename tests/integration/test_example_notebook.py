"""The example notebook runs in a Jupyter kernel."""

import re

import nbformat
from nbclient import NotebookClient

from tests.support.paths import ROOT

CHECK_CELL = """
import numpy, psutil
numpy.testing.assert_allclose(model.predict_proba(X_test), pipeline.predict_proba(X_test), atol=1e-9)
dashboard.stop()
assert not psutil.Process().children()
dashboard
"""


def test_example_notebook_runs_and_displays_its_results(monkeypatch, tmp_path):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbformat.read(ROOT / "docs" / "example.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "store the notebook without outputs"
    notebook.cells.append(nbformat.v4.new_code_cell(CHECK_CELL))
    NotebookClient(notebook, resources={"metadata": {"path": ROOT}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output for output in outputs if "data" not in output] == []
    explanation, model, frame, figure, running, stopped = (output.data for output in outputs)
    assert re.fullmatch(r"<Explanation: 'spam', [\d.]+%, \d terms>", explanation["text/plain"])
    assert "mostly because of" in explanation["text/html"]
    assert "Most telling words" in model["text/html"]
    assert "log_score_spam" in frame["text/html"]
    assert figure["application/vnd.plotly.v1+json"]["layout"]["title"] == {"text": "Test messages"}
    assert re.search(r'href="http://127\.0\.0\.1:\d+"', running["text/html"])
    assert stopped["text/html"] == "The dashboard has stopped."
