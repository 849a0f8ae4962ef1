from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pytest

from nbcore.data.date_parsing import AmbiguousDatesError, parse_dates
from nbcore.errors import InputError


def parse_cells(cells, day_first=None):
    return parse_dates(pa.chunked_array([cells]), "sent", day_first, ".")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2015-02-24 11:35:52 -0800", "2015-02-24T19:35:52"),
        ("2015-02-24T11:35:52.250Z", "2015-02-24T11:35:52.250"),
        ("2015-02-24T11:35:52+05:30", "2015-02-24T06:05:52"),
        ("2015-02-24 11:35:52 UTC", "2015-02-24T11:35:52"),
        ("2015/02/24 3:05:00 PM GMT+1", "2015-02-24T14:05"),
        ("2015-02", "2015-02-01"),
        ("2015年2月24日", "2015-02-24"),
        ("20150224", "2015-02-24"),
        ("20150224113552", "2015-02-24T11:35:52"),
        (20150224, "2015-02-24"),
        ("24/02/2015", "2015-02-24"),
        ("24.02.2015 09:10", "2015-02-24T09:10"),
        ("24.02.15", "2015-02-24"),
        ("2/24/99 12:05 AM", "1999-02-24T00:05"),
        ("2/24/2015, 12:05\u202fp.m.", "2015-02-24T12:05"),
        ("24-Feb-15", "2015-02-24"),
        ("February 24th, 2015 at 1:00pm", "2015-02-24T13:00"),
        ("Sept. 4, 2015", "2015-09-04"),
        ("August 2015", "2015-08-01"),
        ("Tue, 24 Feb 2015 11:35:52 -0700 (PDT)", "2015-02-24T18:35:52"),
        ("Tue Feb 24 11:35:52 +0000 2015", "2015-02-24T11:35:52"),
        ("Mon Apr 06 22:19:45 PDT 2009", "2009-04-07T05:19:45"),
        ("1424777752", "2015-02-24T11:35:52"),
        (1424777752000, "2015-02-24T11:35:52"),
        (datetime(2015, 2, 24, 11, 35, tzinfo=UTC), "2015-02-24T11:35"),
        (datetime(2015, 2, 24).date(), "2015-02-24"),
    ],
)
def test_common_spellings_give_the_same_instant(cell, expected):
    dates = parse_cells([cell])
    assert dates.is_unix_time
    assert dates.values[0] == datetime.fromisoformat(expected).replace(tzinfo=UTC).timestamp()


def test_invalid_cells_are_told_from_empty_cells():
    invalid_cells = ["March", "10:30", "2025-13-01", "2025-02-30", "2025-01-01 25:00", "9999-12-31", "1 foo 2020"]
    dates = parse_cells(["2025-01-01", "", None, *invalid_cells])
    assert np.isnan(dates.values[1:]).all()
    assert dates.is_invalid.tolist() == [False] * 3 + [True] * len(invalid_cells)


def test_plain_numbers_are_ordered_but_are_not_dates():
    dates = parse_cells(["2019", "9", "10"])
    assert (dates.values.tolist(), dates.is_unix_time) == ([2019, 9, 10], False)


def test_day_and_month_order_is_never_guessed():
    cells = ["03/04/2025", "04/03/2025"]
    with pytest.raises(AmbiguousDatesError, match="day_first"):
        parse_cells(cells)
    assert parse_cells(cells, day_first=True).values.argmax() == 0
    assert parse_cells(cells, day_first=False).values.argmax() == 1
    assert parse_cells([*cells, "13/01/2025"]).values.argmax() == 0
    assert parse_cells([*cells, "01/13/2025"]).values.argmax() == 1
    with pytest.raises(InputError, match="one way"):
        parse_cells(["13/01/2025", "01/13/2025"])
