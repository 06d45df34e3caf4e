import pytest
from showcase import COMMANDS, EXAMPLES

GROUPS = "g,y\n" + "".join(f"g{group},{group % 7 + row}\n" for group in range(21) for row in range(3))
CROWDED = [
    f"compare {EXAMPLES}/checkout.csv --arm variant --outcome bought --value revenue --min-lift 1% --null equal",
    "compare A=500/10000 B=520/9000 --min-lift 2% --above 0.05 --null equal --split 53,47",
    f"regress 'score ~ hours' {EXAMPLES}/pupils.csv --by school --loo --above 0",
    f"mle auto {EXAMPLES}/flats.csv --value price",
    "diagnose --prior 2% --tp 45 --fp 0 --fn 5 --tn 50",
    "plan --baseline 5% --lift 10% --per-day 2000 --looks 14",
    "update beta a=3/10 b=5/12 --null 0.5",
]


def header(out):
    lines = out.splitlines()
    (rule,) = (number for number, line in enumerate(lines) if line.startswith("────"))
    return lines[rule - 1].split()


@pytest.mark.parametrize("command", COMMANDS + CROWDED)
def test_one_block_at_eighty_characters(bayes, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    out = bayes(command).out
    assert header(out)
    assert max(len(line) for line in out.splitlines() if str(EXAMPLES) not in line) <= 80


def test_an_arm_has_its_data_and_its_lift_in_percent(bayes):
    rows = {
        words[0]: words for line in bayes("compare A=50/1000 B=65/1000").out.splitlines()[:7] if (words := line.split())
    }
    assert rows["A"][:4] == ["A", "50/1000", "0.0509", "control"]
    assert rows["B"][:7] == ["B", "65/1000", "0.06587", "+29.6%", "-9%", "to", "+85.7%"]


def test_a_control_that_may_be_zero_gets_a_difference(bayes):
    names = header(bayes("compare --arm g --value y", "g,y\na,-1\na,0\na,2\nb,4\nb,5\nb,7\n").out)
    assert "diff" in names
    assert "lift" not in names


@pytest.mark.parametrize(
    ("flags", "column"),
    [("--require 'B.diff>0'", "diff"), ("--sort sd", "sd"), ("--quantiles 0.025", "q2.5"), ("--at 0.05", "density")],
)
def test_what_was_asked_for_is_shown(bayes, flags, column):
    assert column in header(bayes(f"compare A=50/1000 B=65/1000 {flags}").out)


def test_the_median_stands_in_for_a_mean_that_does_not_exist(bayes):
    assert "median" in header(bayes("regress 'y ~ x'", "x,y\n1,1\n2,3\n3,2\n").out)


@pytest.mark.parametrize("form", ["table", "markdown"])
def test_more_than_twenty_effects_fold(bayes, form):
    command = f"regress 'y ~ 1 + (1|g)' --format {form}"
    assert "21 rows of g" in bayes(command, GROUPS).out
    assert "g7" not in bayes(command, GROUPS).out
    assert all(
        "g7" in bayes(f"{command} {flags}", GROUPS).out for flags in ("--columns all", "--sort mean", "--where g!=g0")
    )


def test_folded_rows_are_still_judged(bayes):
    assert bayes("regress 'y ~ 1 + (1|g)' --require 'g[g7].mean>0'", GROUPS).status == 1


def test_diagnostics_take_columns_only_when_they_are_bad(bayes):
    mixed = "x\n" + "".join(f"{draw * 7919 % 1009 * draw % 997}\n" for draw in range(2000))
    drifting = "x\n" + "".join(f"{draw}\n" for draw in range(2000))
    assert "rhat" not in header(out := bayes("summarize", mixed).out)
    assert "greatest rhat" in out
    assert "rhat" in header(bayes("summarize", drifting).out)


def test_a_group_s_facts_are_told_once(bayes):
    out = bayes("mle normal --by g --value y", "g,y\na,1\na,2\nb,4\nb,5\nb,7\n").out
    assert "n" not in header(out)
    assert "\na: n 2 " in out
    assert "\nb: n 3 " in out


def test_an_error_names_the_flag_that_was_typed(bayes):
    assert bayes("compare --arm varient", "variant,successes,trials\nA,3,10\nB,4,10\n").refused("for --arm")
