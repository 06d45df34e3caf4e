"""A saved fit gives back what it measured, and refuses anything else."""

import pytest

DATA = "g,h,bought,clicked,plan,x\nA,u,1,1,pro,1\nA,v,0,1,free,2\nB,u,0,1,pro,4\n"
DATA += "B,v,0,1,free,3\nA,u,1,0,free,7\nB,u,1,0,pro,5\n"
ALPHAS = "--state s.json --get alpha"


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("update beta", "--outcome bought --by g --by h"),
        ("update beta", "--outcome plan=pro"),
        ("update beta", "--outcome plan --success free --count x"),
        ("update beta", "--successes x --trials 10"),
        ("update gamma", "--value bought --exposure x"),
        ("update dirichlet", "--category plan --by g"),
        ("compare", "--arm g --by h --outcome bought --minimize --control B"),
        ("compare", "--arm g --value x --model gamma"),
        ("regress", "'x ~ 1' --by g --count clicked"),
    ],
)
def test_a_later_call_gets_back_what_it_leaves_out(bayes, command, flags):
    bayes(f"{command} {flags} --state s.json", DATA)
    at_once = bayes(f"{command} {flags} --json", DATA + DATA.partition("\n")[2]).json["rows"]
    for data in (DATA, None):
        rows = bayes(f"{command} --state s.json --json", data).json["rows"]
        for key in ("group", "name", "mean", "lower", "p_best", "lift"):
            assert [row.get(key) for row in rows] == pytest.approx([row.get(key) for row in at_once])


@pytest.mark.parametrize(
    ("command", "first", "then"),
    [
        ("update beta", "--outcome bought", "--outcome clicked"),
        ("update beta", "--outcome bought", "--outcome bought=0"),
        ("update beta", "--outcome bought", "--successes clicked --trials x"),
        ("update beta", "--outcome bought", "--by g"),
        ("update beta", "--outcome plan=pro", "--success free"),
        ("update beta", "--outcome bought --by g --by h", "--by h --by g"),
        ("update beta", "ok=9 err=1 --success err", "ok=9 err=1 --success ok"),
        ("update beta", "yes=9 no=1", "yes=9 no=1 --success no"),
        ("update gamma", "--value bought", "--exposure x"),
        ("compare", "--arm g --outcome bought", "--arm h"),
        ("compare", "A=1/9 B=2/9 --control A", "A=1/9 B=2/9 --control B"),
        ("regress", "'x ~ bought' --by g", "--by h"),
    ],
)
def test_a_contradiction_is_refused(bayes, tmp_path, command, first, then):
    assert bayes(f"{command} {first} --state s.json", DATA).status == 0
    before = (tmp_path / "s.json").read_bytes()
    assert bayes(f"{command} {then} --state s.json", DATA).refused("s.json was made with")
    assert (tmp_path / "s.json").read_bytes() == before


def test_a_column_that_was_found_without_a_flag_is_remembered(bayes):
    bayes(f"update beta {ALPHAS}", "bought\n1\n0\n")
    assert bayes(f"update beta {ALPHAS}", "clicked\n1\n0\n").refused("bought", "clicked")
    assert bayes(f"update beta {ALPHAS}", DATA).out == "5\n"


@pytest.mark.parametrize("flags", ["--outcome plan --success pro", "--outcome PLAN=pro", "--outcome plan"])
def test_another_spelling_is_no_contradiction(bayes, flags):
    bayes(f"update beta --outcome plan=pro {ALPHAS}", DATA)
    assert bayes(f"update beta {flags} {ALPHAS}", DATA).out == "7\n"


@pytest.mark.parametrize(
    ("words", "piped"),
    [
        *[(words, None) for words in ("3/10", "3 7", "--successes 3 --trials 10", "successes=3 failures=7")],
        *[(words, None) for words in ("heads=3 tails=7", "HHHTTTTTTT", "pro=3 free=7")],
        ("", "1\n" * 3 + "0\n" * 7),
        *[("", piped) for piped in ("3,7\n", "1/4\n2/6\n", "successes,trials\n3,10\n", "      3 pro\n      7 free\n")],
    ],
)
def test_plain_counts_always_fit(bayes, words, piped):
    bayes(f"update beta --outcome plan=pro {ALPHAS}", DATA)
    assert bayes(f"update beta {words} {ALPHAS} --get beta", piped).out == "7\t11\n"


def test_a_plain_name_says_nothing_of_what_was_measured(bayes):
    rows = "clicks,views,n\n3,5,10\n"
    bayes(f"update beta --successes clicks --trials n {ALPHAS}", rows)
    assert bayes(f"update beta --trials n {ALPHAS}", rows).out == "7\n"
    assert bayes(f"update beta {ALPHAS}", "successes,n\n3,10\n").out == "10\n"


def test_typed_counts_find_a_group_of_several_columns(bayes):
    bayes(f"update beta --outcome bought --by g --by h {ALPHAS}", DATA)
    assert bayes("update beta A/u=3/10 --state s.json --get A/u.alpha").out == "6\n"


def test_shards_of_different_outcomes_are_not_merged(bayes):
    for name in ("bought", "clicked"):
        bayes(f"update beta --outcome {name} --state {name}.json", DATA)
    assert bayes("update beta --prior bought.json --prior clicked.json").refused("--outcome clicked")


def test_a_prediction_is_grouped_as_its_fit_was(bayes):
    bayes("regress 'x ~ 1' --by g --state s.json", DATA)
    assert bayes("predict s.json - --json", "g,h\nB,u\n").json["rows"][0]["median"] == pytest.approx(4)
