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
