"""The file passed to the launcher, which is parsed and counted once for all tabs."""

import json
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

from nbcore.errors import InputError
from nbcore.io.signatures import is_model_file
from nbcore.limits import check_file_size
from nbcore.persistence.project_file import load_project
from nbcore.persistence.project_pipe import PIPED_PROJECT_PATH, read_piped_project
from nbcore.settings import Settings
from nbcore.training.project import Project
from nbcore.training.project_test_file import attach_test_file_from_path
from nbcore.training.study import Study
from pages._ui.session.backups import FileReference
from pages._ui.session.launch_budget import fit_budget_to_project

_PIPED_FILE_NAME = "model.nbmodel"
_load_lock = Lock()


def fork_launch_project(path: Path, settings_json: str) -> tuple[Project, FileReference]:
    """Return an independent project for the file at `path`, which shares its immutable data with every other fork."""
    try:
        with _load_lock:
            if str(path) == PIPED_PROJECT_PATH:
                project, file = _load_piped_project()
            else:
                project, file = _load_launch_project(path, path.stat().st_mtime_ns, settings_json)
    except OSError as error:
        raise InputError(
            f"Cannot open the start file {path.name} ({error.strerror}); upload it on the Data page."
        ) from None
    return replace(project, study=project.study.fork()), file


def parse_launch_settings(settings_json: str) -> dict[str, Any]:
    """Return the setting overrides in the JSON object `settings_json`, converted to their declared types."""
    values = json.loads(settings_json)
    settings = Settings.from_dict(values)
    return {name: getattr(settings, name) for name in values}


@lru_cache(maxsize=1)
def _load_piped_project() -> tuple[Project, FileReference]:
    data = read_piped_project()
    return load_project(data, _PIPED_FILE_NAME, {}), FileReference.from_bytes(data, _PIPED_FILE_NAME)


@lru_cache(maxsize=1)
def _load_launch_project(path: Path, _modification_time: int, settings_json: str) -> tuple[Project, FileReference]:
    overrides = parse_launch_settings(settings_json)
    test_path = overrides.pop("test_file", None)
    if is_model_file(path):
        data = path.read_bytes()
        project = load_project(data, path.name, overrides)
    else:
        check_file_size(path.stat().st_size)
        data = path.read_bytes()
        project = Project(Study(data, path.name), path.name, Settings(**overrides))
    if test_path is not None:
        project = attach_test_file_from_path(project, Path(test_path))
    _ = project.model
    project.study.cache.share_results()
    fit_budget_to_project(project)
    return project, FileReference.from_bytes(data, path.name)
