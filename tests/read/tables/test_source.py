"""Compressed and encoded bytes."""

import gzip

from samples import BETA, CLEAN


def test_gzip(bayes):
    assert bayes(BETA, gzip.compress(CLEAN.encode())).out == "8\t1204\n"


def test_a_gzip_that_is_cut_short_is_refused(bayes):
    assert bayes(BETA, gzip.compress(CLEAN.encode())[:-5]).refused("cannot read")


def test_another_encoding_must_be_named(bayes):
    assert bayes(BETA, CLEAN.encode("utf-16")).refused("--encoding")
    assert bayes(f"{BETA} --encoding utf-16", CLEAN.encode("utf-16")).out == "8\t1204\n"


def test_a_model_in_another_encoding(bayes, tmp_path):
    (tmp_path / "m.bayes").write_text("# caf\xe9\np ~ beta(1, 1); 3 ~ binomial(6, p)", encoding="cp1252")
    assert bayes("model m.bayes").refused("m.bayes, line 1", "--encoding")
    assert round(float(bayes("model m.bayes --encoding cp1252 --get mean").out), 6) == 0.5


def test_a_file_that_is_named_almost_as_a_family(bayes, tmp_path):
    (tmp_path / "betas").write_text("1\n0\n0\n0\n")
    assert bayes("mle betas --get mle").out == "0.25\n"
    assert bayes("mle gama 1 2").refused("did you mean 'gamma'")
