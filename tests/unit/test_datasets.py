"""The built-in sample datasets and the SMS download."""

import http.server
import io
import threading
import zipfile

import pytest

from nbcore import InputError, Study, datasets
from tests.support.browser import find_free_port


def run_sample(key):
    sample = datasets.SAMPLE_DATASETS[key]
    return Study(sample.load_bytes()).run(sample.settings)


@pytest.mark.parametrize(
    ("key", "row_count", "label", "kinds"),
    [
        ("inbox", 602, "label", {"text"}),
        ("letters", 4, "label", {"text"}),
        ("iris", 150, "species", {"number"}),
        ("wine", 178, "cultivar", {"number"}),
        ("tips", 244, "time", {"number", "category"}),
    ],
)
def test_sample_dataset_has_expected_schema(key, row_count, label, kinds):
    dataset = run_sample(key).training.dataset
    assert dataset.row_count == row_count
    assert dataset.label_column == label
    assert set(dataset.features.kinds.values()) == kinds


@pytest.fixture
def mock_responses(monkeypatch, tmp_path):
    """Mock the UCI repository on loopback. Yield a queue of response bodies, one per request."""
    responses = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(responses.pop(0))

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(datasets, "SMS_URL", f"http://127.0.0.1:{server.server_port}/sms.zip")
        monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield responses
        server.shutdown()


def test_sample_dataset_caches_sms_download(mock_responses, real_data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.write(real_data / "SMSSpamCollection", "SMSSpamCollection")
        archive.writestr("readme", "About the collection")
    mock_responses += [b"<html>Captive portal</html>", buffer.getvalue()]
    with pytest.raises(InputError, match="could not be downloaded"):
        run_sample("sms")
    assert run_sample("sms").training.dataset.row_count == 5574
    assert not mock_responses
    textbook = run_sample("textbook")
    assert textbook.training.dataset.row_count == 5572
    assert textbook.evaluation.confusion.tolist() == [[961, 6], [17, 130]]


def test_sample_dataset_reports_connection_error(mock_responses, monkeypatch):
    monkeypatch.setattr(datasets, "SMS_URL", f"http://127.0.0.1:{find_free_port()}/sms.zip")
    with pytest.raises(InputError, match="check your connection"):
        run_sample("sms")


@pytest.mark.parametrize(
    "corrupt",
    [lambda data: b"", lambda data: data[:60], lambda data: data[:50] + bytes(8) + data[58:]],
    ids=["empty", "truncated", "overwritten"],
)
def test_sample_dataset_downloads_again_if_cache_is_corrupt(mock_responses, tmp_path, corrupt):
    content = "".join(f"ham\tmessage {index}\n" for index in range(100)).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("SMSSpamCollection", content)
    mock_responses += [buffer.getvalue()] * 2
    load_bytes = datasets.SAMPLE_DATASETS["sms"].load_bytes
    load_bytes()
    [cached_path] = tmp_path.iterdir()
    cached_path.write_bytes(corrupt(buffer.getvalue()))
    assert load_bytes() == content
    assert cached_path.read_bytes() == buffer.getvalue()
