"""Rows that sum up the others."""

import pytest
from samples import BETA


@pytest.mark.parametrize(
    "rows", ["Gesamtzahl,7,20\na,3,10\nb,4,10", "a,3,10\nb,4,10\n,7,20", "a,3,9\nSubtotal,3,9\nb,1,2"]
)
def test_a_summary_row_that_is_used_gets_a_warning(bayes, rows):
    assert "used as data" in bayes(BETA, f"g,successes,trials\n{rows}\n").err


def test_a_large_file_keeps_its_total_and_its_line_numbers(bayes):
    text = "g,successes,trials\n" + "a,3,10\n" * 50_000
    assert bayes(BETA, text + "Total,150000,500000\nSource: sales,,\n").out == "150001\t350001\n"
    assert bayes(BETA, text + "b,0x10,20\n" + "a,3,10\n" * 9).refused("line 50002", "'successes'", "'0x10'")
