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
        ("update beta", "HHHT", "HHHT --success T"),
        ("update beta", "1 1 0", "1 1 0 --success 0"),
        ("update beta", "--outcome plan!=pro", "--outcome plan!=PRO"),
        ("update beta", "--outcome 'x>=4'", "--outcome 'x>4'"),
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
        *[(words, None) for words in ("heads=3 tails=7", "HHHTTTTTTT", "pro=3 free=7", "wins=3 losses=7")],
        ("", "1\n" * 3 + "0\n" * 7),
        *[("", piped) for piped in ("3,7\n", "1/4\n2/6\n", "successes,trials\n3,10\n", "      3 pro\n      7 free\n")],
    ],
)
def test_plain_counts_always_fit(bayes, words, piped):
    bayes(f"update beta --outcome plan=pro {ALPHAS}", DATA)
    assert bayes(f"update beta {words} {ALPHAS} --get beta", piped).out == "7\t11\n"


@pytest.mark.parametrize(
    ("first", "then", "alpha"), [("x>=4", "X >= 4.0", 7), ("x=1,2", "x=2,1", 5), ("plan!=pro", "PLAN!=pro", 7)]
)
def test_a_condition_may_be_spelled_otherwise(bayes, first, then, alpha):
    bayes(f"update beta --outcome '{first}' {ALPHAS}", DATA)
    assert bayes(f"update beta --outcome '{then}' {ALPHAS}", DATA).out == f"{alpha}\n"


def test_a_label_holds_for_its_column_in_a_batch_that_does_not_show_it(bayes):
    bayes(f"update beta --outcome exit=timeout {ALPHAS}", "exit\n0\ntimeout\n1\n")
    assert bayes(f"update beta {ALPHAS} --get beta", "exit\n1\n1\n0\n").out == "2\t6\n"


@pytest.mark.parametrize("rows", ["g,failed\nA,1\nB,1\nC,0\n", "g,failed\nA,true\nB,true\nC,false\n"])
def test_a_typed_label_is_not_sought_in_a_column_of_flags(bayes, rows):
    bayes(f"update beta ok=9 err=1 --success err {ALPHAS}")
    assert bayes(f"update beta --outcome failed {ALPHAS} --get beta", rows).out == "4\t11\n"


def test_a_label_holds_for_every_form_of_typed_outcomes(bayes):
    assert bayes(f"update beta A=HHT B=HHH --success T {ALPHAS}").out == "2\n1\n"
    assert bayes(f"update beta A=TTT B=2/3 {ALPHAS}").out == "5\n3\n"
    assert bayes("update beta failures=3 n=10 --success failures --get alpha").out == "4\n"
    bayes("update beta ok=9 err=1 --success err --state t.json")
    assert bayes("update beta ok=9 total=10 --state t.json").refused("err")
    assert bayes("update beta err=2 total=10 --state t.json --get alpha").out == "4\n"


RELATED = "arm,status\nA,paid\nA,paid\nB,left\n"


@pytest.mark.parametrize(("command", "flag"), [("update beta", "--by"), ("compare", "--arm")])
def test_a_discounted_prior_may_be_of_a_related_measurement(bayes, command, flag):
    bayes(f"{command} --outcome plan=pro {flag} g --prior 1,1 --state old.json", DATA)
    related = f"{command} --outcome status=paid {flag} arm --prior old.json {ALPHAS}"
    assert bayes(related, RELATED).refused("--outcome plan", "--discount")
    run = bayes(f"{related} --discount 0.5", RELATED)
    assert (run.out, "related" in run.err) == ("3.5\n2\n", True)
    # The new result remembers its own measurement, and a state never yields.
    assert bayes(f"{command} {ALPHAS}", RELATED).out == "5.5\n2\n"
    assert bayes(f"{command} --outcome plan=pro {ALPHAS} --discount 0.5", DATA).refused("s.json was made with")


def test_a_related_label_stays_with_its_own_column(bayes):
    bayes("update beta --outcome plan=pro --state old.json", DATA)
    assert bayes("update beta --prior old.json --discount 1 --get alpha", "paid\nyes\nyes\nno\n").out == "6\n"
    assert bayes("update beta --prior old.json --discount 1 --get alpha", DATA).out == "7\n"


@pytest.mark.parametrize("flags", ["--success free", "--by h --by g"])
def test_no_relation_explains_the_opposite_label_or_swapped_groups(bayes, flags):
    bayes("update beta --outcome plan=pro --by g --by h --state old.json", DATA)
    run = bayes(f"update beta {flags} --prior old.json --discount 0.5", DATA)
    assert run.refused("old.json was made with")
    assert "related" not in run.err


def test_a_result_given_as_prior_may_be_compared_with_another_control(bayes):
    bayes("compare A=1/8 B=3/8 --control A --prior 1,1 --state old.json")
    assert float(bayes("compare --prior old.json --control B --get A.diff").out) == pytest.approx(-0.2, abs=0.02)
    assert bayes("compare --state old.json --control B").refused("--control A")


def test_the_split_may_change_when_an_arm_is_added(bayes):
    bayes("compare A=10/100 B=10/100 --split 1,1 --state s.json")
    bayes("compare C=20/200 --split 1,1,2 --state s.json")
    assert float(bayes("compare --state s.json --get p_split").out) == pytest.approx(1)


@pytest.mark.parametrize("order", [1, -1])
def test_a_label_and_a_column_of_counts_may_not_be_opposite(bayes, order):
    first, then = ["ok=9 err=1 --success err", "--successes ok --failures err"][::order]
    bayes(f"update beta {first} --state s.json", "ok,err\n9,1\n")
    assert bayes(f"update beta {then} --state s.json", "ok,err\n9,1\n").refused("--success err", "--failures err")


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
    assert bayes("update beta --prior bought.json --prior clicked.json --discount 0.5 --get alpha").out == "4.5\n"


def test_a_prediction_is_grouped_as_its_fit_was(bayes):
    bayes("regress 'x ~ 1' --by g --state s.json", DATA)
    assert bayes("predict s.json - --json", "g,h\nB,u\n").json["rows"][0]["median"] == pytest.approx(4)


@pytest.mark.parametrize(("yes", "no"), [("true", "false"), ("t", "f"), ("Yes", "No")])
def test_another_spelling_of_the_success_is_not_counted_as_a_failure(bayes, yes, no):
    bayes(f"update beta --success 0 {ALPHAS}", "ok\n0\n1\n")
    rows = f"ok\n{yes}\n{no}\n{no}\n"
    assert bayes(f"update beta {ALPHAS}", rows).refused(f"--success {no}")
    assert bayes(f"update beta --success {no} {ALPHAS} --get beta", rows).out == "4\t3\n"
