"""Rows reduce to sums, which can be weighted and added."""

import pandas as pd
import pytest
from scipy import stats


@pytest.mark.parametrize("prior", ["flat", "ridge", "normal:0,2"])
def test_batches_and_shards_give_what_all_rows_give(bayes, frame, tmp_path, prior):
    """The first batch is too small to fit, and the base level comes last."""
    command = f"regress 'y ~ scale(a) * g + b' --prior {prior}"
    for name, part in {"1": frame[28:], "2": frame[10:28], "3": frame[:10]}.items():
        part[part.columns[::-1]].to_csv(tmp_path / f"{name}.csv", index=False)
        (tmp_path / f"{name}.json").write_text(bayes(f"{command} {name}.csv --json").out)
        assert bayes(f"{command} {name}.csv --state s.json --quiet").status == 0
    whole = bayes(f"{command} d.csv --json").rows
    for result in (
        bayes("summarize s.json --json"),
        bayes("regress --prior 1.json --prior 2.json --prior 3.json --json"),
    ):
        assert list(result.rows) == list(whole)
        for name, row in whole.items():
            assert (result.rows[name]["median"], result.rows[name]["upper"]) == pytest.approx(
                (row["median"], row["upper"]), rel=1e-6
            )
    assert bayes("regress --prior s.json --prior s.json").refused("share history")


def test_discount_and_count_are_weights(bayes, frame, tmp_path):
    (tmp_path / "old.json").write_text(
        bayes("regress 'y ~ a' --count k --json", frame[:15].assign(k=4).to_csv(index=False)).out
    )
    result = bayes("regress 'y ~ a' --prior old.json --discount 0.5 --json", frame[15:].to_csv(index=False))
    line = stats.linregress(*pd.concat([frame[:15], frame])[["a", "y"]].to_numpy().T)
    assert (result.rows["a"]["mean"], result.rows["a"]["se"], result.facts["n"]) == pytest.approx(
        (line.slope, line.stderr, 45)
    )
