"""Values of an example, read as another kind."""

import pytest

from nbcore.data.example import Example


@pytest.mark.parametrize(("value", "expected"), [(1234567.0, "1234567"), (0.1234567, "0.1234567"), (None, None)])
def test_number_keeps_all_its_digits_as_a_category(value, expected):
    assert Example(values={"code": value}).get_category("code") == expected
