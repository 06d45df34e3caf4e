"""What each figure holds, apart from how it is drawn."""

import re

import numpy as np
import pytest
from scipy import stats
from showcase import EXAMPLES

from bayescli.figure import Forest, Mark, as_panels

X, Y = np.arange(1.0, 9), np.array([2.1, 2.9, 4.4, 4.6, 6.3, 6.8, 8.4, 8.7])
LINE = "x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(X, Y))


@pytest.fixture
def figure(bayes, monkeypatch):
    drawn = []
    monkeypatch.setattr("bayescli.render.pictures.terminal.page.render_plot", lambda plot, _: drawn.append(plot) or "")

    def call(line, stdin=None):
        outcome = bayes(f"{line} --plot", stdin)
        assert outcome.status == 0, outcome.err
        return as_panels(drawn[-1])

    return call


@pytest.mark.parametrize(
    ("command", "tolerance"),
    [
        ("regress 'y ~ x'", 1e-9),
        ("model 'a ~ normal(0, 100); b ~ normal(0, 100); s ~ lognormal(0, 20); y ~ normal(a + b * x, s)'", 0.08),
    ],
)
def test_a_line_has_its_data_and_the_classical_band(figure, command, tolerance):
    plot = figure(command, LINE).wide[0]
    (series,), fit = plot.series, stats.linregress(X, Y)
    x = np.array(series.x)
    reach = stats.t.ppf(0.975, 6) * fit.stderr * np.sqrt(X.var() + (x - X.mean()) ** 2)
    assert (plot.x_label, plot.y_label, series.data_y) == ("x", "y", Y.tolist())
    assert series.line.uppers == pytest.approx(fit.intercept + fit.slope * x + reach, abs=tolerance)


def test_of_many_rows_a_bounded_sample_is_drawn_each_with_its_own_label(figure):
    rows = "x,g,y\n" + "".join(f"{x},{'ab'[x % 2]},{x % 2 * 100 + x % 7}\n" for x in range(60_000))
    (plot,) = figure("regress 'y ~ x + g'", rows).wide
    low, high = plot.series
    assert (low.label, high.label, max(low.data_y), min(high.data_y)) == ("g = a", "g = b", 6, 100)
    assert 2_000 < len(low.data_x) + len(high.data_x) < 5_500
    assert stats.kstest(np.array(low.data_x) / 60_000, "uniform").pvalue > 0.01
    assert "of 60,000 rows" in plot.caption


def test_a_check_draws_the_data_over_their_replicates_and_each_miss(figure, bayes, tmp_path):
    (tmp_path / "counts.csv").write_text("y\n" + "0\n" * 30 + "8\n" * 30)
    (tmp_path / "fit.json").write_text(bayes("regress 'y ~ 1' counts.csv --family poisson --json").out)
    histograms, *misses = figure("check fit.json counts.csv").wide
    (series,) = histograms.series
    counts = dict(zip(series.data_x, series.data_y))
    assert (counts[0], counts[4], counts[8]) == (30, 0, 30)
    assert series.line.centres[4] == pytest.approx(60 * stats.poisson.pmf(4, 4), abs=2)
    assert [plot.raw.centres for plot in misses if plot.labels == ["zeros"]] == [[0.5]]


def test_a_multilevel_band_is_of_the_typical_group(figure, bayes):
    command = f"regress 'score ~ hours + (1|school)' {EXAMPLES}/pupils.csv"
    (series,), draws = figure(command).wide[0].series, bayes(f"{command} --ess 8000 -q --draws-file d.csv")
    assert draws.status == 0
    table = np.genfromtxt("d.csv", delimiter=",", names=True)
    expected = np.quantile(table["Intercept"] + table["hours"] * series.x[40], 0.975)
    assert series.line.uppers[40] == pytest.approx(expected, abs=0.5)


def test_counts_are_drawn_for_one_unit_of_their_exposure(figure):
    rows = "x,days,y\n1,2,8\n2,10,50\n3,4,28\n4,1,9\n"
    (plot,) = figure("regress 'y ~ x + offset(log(days))' --family poisson", rows).wide
    assert (plot.y_label, plot.series[0].data_y) == ("y / days", pytest.approx([4, 5, 7, 9]))
    assert plot.series[0].line.centres[0] == pytest.approx(4, rel=0.1)


def test_slopes_are_put_in_the_response_s_units(figure, bayes):
    command = f"regress 'price ~ area + windows' {EXAMPLES}/flats.csv"
    plot, rows = figure(command).wide[0], bayes(f"{command} --json").rows
    assert plot.labels[0] == "area (+10)"
    assert plot.estimates.uppers[0] == pytest.approx(10 * rows["area"]["upper"])


def test_odds_ratios_have_a_log_axis_and_a_line_at_one(figure):
    (plot,) = figure(f"regress 'bought ~ variant' {EXAMPLES}/checkout.csv --family binomial --exp").wide
    assert (plot.scale, plot.marks, plot.x_label) == ("log", [Mark(1)], "odds ratio for bought")
    assert plot.estimates.centres[0] == pytest.approx(134 / 881 / (91 / 894), rel=0.02)


def test_a_meta_analysis_shows_each_study_and_the_pooled_effect(figure):
    studies = "study,y,se\nb,6,2\na,1,1\nc,-3,3\n"
    (random,) = figure("regress 'y ~ 1 + (1|study)' --sigma se", studies).wide
    assert random.labels == ["a", "b", "c", "pooled"]
    assert random.raw.lowers[:3] == pytest.approx(stats.norm.ppf(0.025, [1, 6, -3], [1, 2, 3]))
    assert -3 < random.estimates.centres[2] < random.estimates.centres[1] < 6
    (fixed,) = figure("regress 'y ~ 1' --sigma se", studies).wide
    assert fixed.estimates.centres == pytest.approx([6, 1, -3, np.average([6, 1, -3], weights=[1 / 4, 1, 1 / 9])])


def test_rates_are_drawn_beside_their_raw_ones_and_apart_from_the_strength(figure):
    panels = figure("update beta a=3/10 b=9/12 c=1/30 --prior hierarchical")
    assert (panels.wide[0].labels, panels.wide[0].raw.centres) == (["a", "b", "c"], [0.3, 0.75, 1 / 30])
    assert [plot.x_label for plot in panels.small] == ["prior_mean", "prior_strength"]


def test_a_derived_row_has_a_panel_of_its_own(figure):
    shares, ratio = figure("update dirichlet a=30 b=2 --derive 'odds = a / b'").wide
    assert ([curve.label for curve in shares.curves], ratio.x_label) == (["a", "b"], "odds")


def test_models_without_an_evidence_are_drawn_by_their_scores(figure, bayes, tmp_path):
    for name, formula in {"line": "y ~ x", "level": "y ~ 1"}.items():
        (tmp_path / f"{name}.json").write_text(bayes(f"regress '{formula}' --loo --json", LINE).out)
    (plot,) = figure("weigh line.json level.json").wide
    assert plot.labels == ["line", "level"]
    assert plot.estimates.uppers[1] < plot.estimates.centres[0] == 0


def test_a_model_has_a_curve_only_along_a_lone_predictor(figure):
    rows = "x,z,k,y\n1,0,4,0\n2,1,5,2\n3,2,8,6\n"
    assert figure("model 'b ~ normal(0, 1); y ~ normal(b * x * z, 1)'", rows).wide[0].x_label == "b"
    plot = figure("model 'b ~ normal(0, 1); y ~ binomial(k, expit(b * x))'", rows).wide[0]
    assert (plot.x_label, plot.y_label, plot.series[0].data_y) == ("x", "y / k", [0, 0.4, 0.75])
    assert max(plot.series[0].line.uppers) < 1


def test_single_unknowns_have_an_axis_each(figure):
    panels = figure("model 'a ~ normal(0, 1); b ~ normal(900, 50)'")
    assert ([plot.x_label for plot in panels.small], list(panels.wide)) == (["a", "b"], [])


def test_the_lift_has_the_density_of_simulated_ratios(figure):
    (curve,) = figure("compare A=50/1000 B=65/1000").wide[-1].curves
    arm, control = np.random.default_rng(1).beta([66, 51], [936, 951], (200_000, 2)).T
    expected = np.mean(np.abs(arm / control - 1.3) < 0.02) / 0.04
    assert np.interp(0.3, curve.x, curve.y) == pytest.approx(expected, rel=0.03)


def test_several_metrics_share_one_axis_of_lifts(figure):
    (plot,) = figure(f"compare {EXAMPLES}/checkout.csv --arm variant --outcome bought --value revenue").wide
    assert isinstance(plot, Forest)
    assert (plot.labels, plot.scale) == (["bought: one-page", "revenue: one-page"], "percent")


@pytest.mark.parametrize(
    ("command", "shaded"),
    [
        ("update beta 3/10 --above 0.5 --below 0.1", [(0.5, np.inf), (-np.inf, 0.1)]),
        ("predict beta:8,12 --trials 20 --above 10 --below 4", [(10.5, np.inf), (-np.inf, 3.5)]),
    ],
)
def test_what_was_asked_about_is_shaded(figure, command, shaded):
    assert figure(command).wide[0].curves[-1].shaded == shaded


def test_ordered_levels_are_named_on_their_axis(bayes, tmp_path):
    grades = ["poor", "poor", "fair", "poor", "fair", "good", "fair", "good", "good"]
    (tmp_path / "d.csv").write_text("x,grade\n" + "".join(f"{x},{grade}\n" for x, grade in enumerate(grades)))
    fit = "regress 'grade ~ x' d.csv --family ordinal --levels poor,fair,good --ess 200"
    assert re.findall(r"(\w+) ┤", bayes(f"{fit} --plot").out) == ["good", "fair", "poor"]
    (tmp_path / "fit.json").write_text(bayes(f"{fit} --json").out)
    assert re.search(r"┬.*\n +poor +fair +good", bayes("check fit.json d.csv --plot").out)
