"""JSON Lines as Python writes them."""

import json
import math

import pytest


@pytest.mark.parametrize("copies", [1, 5000])
def test_nan_is_missing_and_long_whole_numbers_stay_apart(bayes, copies):
    rows = [(2**64, 1, math.inf), (2**64 + 1, 3, 0), (2**64 + 1, math.nan, 0), (math.nan, 5, math.nan)] * copies
    text = "".join(json.dumps({"id": key, "y": y, "z": z}) + "\n" for key, y, z in rows)
    result = bayes("update normal --sigma 1 --value y --by id --json", text)
    assert {row["group"]: row["mle"] for row in result.json["rows"]} == {str(2**64): 1, str(2**64 + 1): 3}
    assert result.facts["rows_dropped"] == 2 * copies
    assert bayes("update normal --value z", text).refused("line 1", "'inf'")
