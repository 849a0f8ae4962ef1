"""Built-in sample datasets, loaded as file bytes and parsed like any upload."""

import csv
import io
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from nbcore.errors import InputError
from nbcore.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

SMS_URL = "https://archive.ics.uci.edu/static/public/228/sms+spam+collection.zip"
_SMS_ATTRIBUTION = "The SMS Spam Collection, gathered and labelled by Almeida and Gómez Hidalgo (UCI, CC BY 4.0)."
_DOWNLOAD_TIMEOUT_SECONDS = 15
# `zipfile` verifies the CRC of a member, and raises one of these for a corrupt archive.
_ARCHIVE_ERRORS = (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)

FOUR_MESSAGE_ROWS = (
    ("spam", "Winner! Claim free cash, free prize"),
    ("spam", "Free prize! Claim free cash now"),
    ("ham", "Are you free for dinner now?"),
    ("ham", "Bring cash for lunch if you are free"),
)


@dataclass(frozen=True)
class SampleDataset:
    """A built-in dataset: its loader, description and default settings."""

    title: str
    description: str
    load_bytes: Callable[[], bytes]
    settings: Settings = field(default_factory=Settings)
    # The initial example to explain, instead of a test row.
    default_message: str | None = None
    requires_download: bool = False
    # If true, `settings` reproduces published results, so the session's settings do not carry over.
    has_fixed_settings: bool = False


def _load_inbox() -> bytes:
    return (resources.files("nbcore.data") / "inbox.csv").read_bytes()


def _load_four_messages() -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([("label", "message"), *FOUR_MESSAGE_ROWS])
    return text.getvalue().encode()


def _load_sklearn_dataset(name: str, label: str) -> bytes:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    return _encode_csv(bunch.data.assign(**{label: bunch.target_names[bunch.target]}))


def _load_tips() -> bytes:
    import plotly.data

    return _encode_csv(plotly.data.tips())


def _encode_csv(frame: pd.DataFrame) -> bytes:
    return frame.to_csv(index=False).encode()


def _download_sms() -> bytes:
    import pooch

    pooch.get_logger().setLevel("WARNING")

    def download_archive(url: str, path: str, _: object) -> None:
        pooch.HTTPDownloader(timeout=_DOWNLOAD_TIMEOUT_SECONDS)(url, path, None)
        # Validate before pooch caches the response, which may be a captive portal's sign-in page.
        _read_sms_member(path)

    def retrieve_archive() -> str:
        return pooch.retrieve(SMS_URL, known_hash=None, path=pooch.os_cache("nbexplain"), downloader=download_archive)

    try:
        path = retrieve_archive()
        try:
            return _read_sms_member(path)
        except _ARCHIVE_ERRORS:
            Path(path).unlink(missing_ok=True)
            return _read_sms_member(retrieve_archive())
    except _ARCHIVE_ERRORS:
        raise InputError(
            "The SMS Spam Collection could not be downloaded from the UCI repository; "
            "check your connection and try again, or upload the file yourself."
        ) from None


def _read_sms_member(path: str) -> bytes:
    with zipfile.ZipFile(path) as archive:
        return archive.read("SMSSpamCollection")


def _load_sms_with_pandas() -> bytes:
    import pandas as pd

    return _encode_csv(pd.read_csv(io.BytesIO(_download_sms()), sep="\t", header=None, names=["label", "text"]))


SAMPLE_DATASETS = {
    "inbox": SampleDataset(
        title="Inbox",
        description="About 600 short messages, spam or ham (wanted mail). They are synthetic and model-labelled.",
        load_bytes=_load_inbox,
        default_message="Urgent! Claim your free prize before lunch tomorrow",
    ),
    "letters": SampleDataset(
        title="Four letters",
        description="Two spam and two ham messages: few enough to check every number by hand.",
        load_bytes=_load_four_messages,
        settings=Settings(tokenizer="classic", test_size=0, label="label", kinds={"message": "text"}),
        default_message="cash winner free",
        has_fixed_settings=True,
    ),
    "iris": SampleDataset(
        title="Iris flowers",
        description="Four measurements of 150 flowers of three species (Fisher, 1936; scikit-learn's copy).",
        load_bytes=lambda: _load_sklearn_dataset("iris", "species"),
    ),
    "wine": SampleDataset(
        title="Wines",
        description="The chemistry of 178 Italian wines of three cultivars (Forina and others; scikit-learn's copy).",
        load_bytes=lambda: _load_sklearn_dataset("wine", "cultivar"),
    ),
    "tips": SampleDataset(
        title="Restaurant bills",
        description="Lunch or dinner? Numbers and categories from 244 bills (Bryant and Smith, 1995; Plotly's copy).",
        load_bytes=_load_tips,
        settings=Settings(label="time"),
    ),
    "sms": SampleDataset(
        title="Real SMS spam (download)",
        description=f"5,574 real text messages. {_SMS_ATTRIBUTION}",
        load_bytes=_download_sms,
        requires_download=True,
    ),
    "textbook": SampleDataset(
        title="SMS textbook run (download)",
        description="The run that tutorials publish: classic tokenizer, shuffled split, seed 1. They have 5,572 rows "
        "where the file has 5,574, because one message opens a quotation mark and never closes it, so pandas swallows "
        f"the next two messages into it. This sample reads the file the same way. {_SMS_ATTRIBUTION}",
        load_bytes=_load_sms_with_pandas,
        settings=Settings(tokenizer="classic", split="shuffle", seed=1),
        default_message="cash winner free",
        has_fixed_settings=True,
        requires_download=True,
    ),
}
