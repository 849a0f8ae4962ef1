"""Numeric columns that identify a row or an annotator are not features."""

import numpy as np
import pytest

from nbcore.data.role_reasons import RoleReason
from tests.support.tables import build_dataset_from_columns, generate_noise_texts

RNG = np.random.default_rng(0)


def get_reasons(columns, **overrides):
    return {role.column: role.reason for role in build_dataset_from_columns(columns, **overrides).roles}


@pytest.mark.parametrize(("reader_version", "expected"), [(1, RoleReason.INTEGERS), (2, RoleReason.ROW_NUMBER)])
def test_row_counter_is_excluded_in_sampled_table(reader_version, expected):
    row_count = 12_000
    columns = {"UDI": np.arange(row_count), "speed": RNG.integers(900, size=row_count)}
    reasons = get_reasons(columns | {"label": RNG.integers(2, size=row_count)}, reader_version=reader_version)
    assert (reasons["UDI"], reasons["speed"]) == (expected, RoleReason.INTEGERS)


@pytest.mark.parametrize(("other_scale", "expected"), [(20, RoleReason.IDENTIFIER), (10**6, RoleReason.INTEGERS)])
def test_headerless_identifier_with_repeats_is_excluded(other_scale, expected):
    keys = RNG.integers(10**6, 10**7, size=190)
    columns = {"a": np.r_[keys, keys[:10]], "b": RNG.integers(other_scale, size=200), "c": RNG.choice(["x", "y"], 200)}
    assert get_reasons(columns, has_header=False)["column_1"] is expected


def test_annotator_key_is_excluded_beside_text():
    columns = {"text": generate_noise_texts(200), "rater_id": RNG.integers(8, size=200)}
    assert get_reasons(columns | {"label": RNG.integers(2, size=200)})["rater_id"] is RoleReason.ANNOTATION_METADATA
