"""Each file format from bytes to a dataset, at the size of the SMS collection and at ten times that."""

import sys
import tempfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.harness import measure_min_time, measure_process, report_cost_ratio
from nbcore.io.reader import read_table_from_path
from nbcore.schema.dataset_builder import build_dataset
from nbcore.settings import Settings
from tests.support.synthetic import generate_messages

BASE_ROW_COUNT = 6_000
MAX_GROWTH_FACTOR = 12
_READ_FILE_SCRIPT = """
import sys
from nbcore.schema.dataset_builder import build_dataset
from nbcore.io.reader import read_table_from_path
from nbcore.settings import Settings
build_dataset(read_table_from_path(sys.argv[1]), Settings())
"""


def write_arff(frame: pd.DataFrame, path: Path) -> None:
    header = "@relation messages\n@attribute label {class_0,class_1}\n@attribute text string\n@data\n"
    path.write_text(header + "".join(frame["label"] + ",'" + frame["text"] + "'\n"))


def write_class_directory_zip(frame: pd.DataFrame, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for row, label, text in frame.itertuples():
            archive.writestr(f"{label}/{row}.txt", text)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    frame.to_csv(path, index=False)


WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "data.csv": write_csv,
    "data.csv.gz": write_csv,
    "data.csv.zip": write_csv,
    "utf16.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "data.json": lambda frame, path: frame.to_json(path, orient="records"),
    "data.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "data.parquet": lambda frame, path: frame.to_parquet(path),
    "data.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "data.arff": write_arff,
    "class_directories.zip": write_class_directory_zip,
}


def load_dataset(path: Path) -> None:
    build_dataset(read_table_from_path(path), Settings())


def main() -> None:
    frame = generate_messages(10 * BASE_ROW_COUNT).to_pandas()
    with tempfile.TemporaryDirectory() as directory:
        for name, write in WRITERS.items():
            base_path = Path(directory, f"base-{name}")
            scaled_path = Path(directory, f"scaled-{name}")
            write(frame[:BASE_ROW_COUNT], base_path)
            write(frame, scaled_path)
            seconds = [measure_min_time(partial(load_dataset, path)) for path in (base_path, scaled_path)]
            peaks = [
                measure_process([sys.executable, "-c", _READ_FILE_SCRIPT, path], 1)[1]
                for path in (base_path, scaled_path)
            ]
            report_cost_ratio(f"{name}: time at ten times the rows", seconds[1], seconds[0], MAX_GROWTH_FACTOR)
            report_cost_ratio(f"{name}: memory at ten times the rows", peaks[1], peaks[0], MAX_GROWTH_FACTOR, "MB")
