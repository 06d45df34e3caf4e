"""The line-by-line reader defines what a file means; pyarrow may only make it quicker."""

import json
import random

import pytest

from bayescli.read.tables import arrow, source
from bayescli.read.tables.text import quick, separators

COMMANDS = [
    "update beta --outcome ok --by g --missing drop --count 1",
    "update beta --successes k --trials n",
    "update dirichlet --category g --count k",
    "update gamma --value k --exposure x",
    "update normal --value x --sigma 1",
    "update normal --value x --sigma 1 --where g=a",
    "update beta --outcome 'x>=1.5' --where 'k<4' --where g!=b --missing drop --count 1 --na -1 --na inf",
]
ODD_CELLS = [
    *["", " ", "NA", "nan", "Null", "#N/A", "inf", "0x10", "1e400", "nan(1)", "-1", "+2", " 3 ", "1.", "1_0", "5%"],
    *['"2"', '""', '"a,b"', '"a\nb"', '"a""b"', 'a"b', '"a"b', '"open', ' "a"', "é", "Total", "\ufeffa", "1e+0"],
]
ODD_LINES = [
    "",
    " ",
    "g,ok,k,n,x",
    "\ufeffg,ok,k,n,x",
    "g,ok,n,k,x",
    ",,,,",
    "a,1",
    "a,1,2,9,1.5,extra",
    "a,1,2,9,1.5,",
    "Total,,,,",
    "a,1,2,9,1.5\ra,0,1,8,2.5",
]


def random_table(rng):
    rows = [
        [rng.choice("abc"), rng.choice("01"), str(rng.randint(0, 5)), str(rng.randint(5, 9)), f"{rng.random() + 1:.2f}"]
        for _ in range(rng.randint(150, 300))
    ]
    for _ in range(rng.randint(0, 1)):
        rng.choice(rows[40:])[rng.randrange(5)] = rng.choice(ODD_CELLS)
    lines = ["g,ok,k,n,x", *map(",".join, rows)]
    if rng.random() < 0.4:
        lines.insert(rng.randint(40, len(lines)), rng.choice(ODD_LINES))
    if rng.random() < 0.3:
        lines.append("c,2,z,z,z")
    text = rng.choice(["\n", "\r\n"]).join(lines) + rng.choice(["", "\n", "\n\n", "\n(9 rows)\n"])
    return text.translate(rng.choice([{}, {44: "\t"}, {44: ";", 46: ","}]))


@pytest.fixture
def in_small_blocks(monkeypatch):
    """Runs a call with tiny blocks, and keeps a note of which ones pyarrow took."""
    monkeypatch.setattr(separators, "_SAMPLE_ROWS", 24)

    def call(run):
        with monkeypatch.context() as patch:
            patch.setattr(source, "HEAD_BYTES", 500)
            patch.setattr(source, "BLOCK_BYTES", 400)
            patch.setattr(quick, "_SHORT_BLOCK", 20)
            for module, name in ((quick, "parse_block"), (arrow, "parse_json_block")):
                patch.setattr(module, name, noting(getattr(module, name)))
            return run()

    def noting(parse):
        def noted(*arguments):
            call.taken += (columns := parse(*arguments)) is not None
            return columns

        return noted

    call.taken = 0
    return call


def assert_same(fast, slow):
    assert (fast.status, fast.err) == (slow.status, slow.err)
    assert slow.status in (0, 2)
    if slow.status == 0:
        for mine, theirs in zip(fast.json["rows"], slow.json["rows"], strict=True):
            assert mine == {
                key: pytest.approx(x, rel=1e-9) if isinstance(x, int | float) else x for key, x in theirs.items()
            }


@pytest.mark.parametrize("command", COMMANDS)
def test_both_readers_agree(bayes, in_small_blocks, command):
    rng = random.Random(command)
    for _ in range(40):
        text = random_table(rng)
        assert_same(
            in_small_blocks(lambda text=text: bayes(f"{command} --json", text)), bayes(f"{command} --json", text)
        )
    assert in_small_blocks.taken > 100


def test_both_readers_agree_on_json_lines(bayes, in_small_blocks):
    rng = random.Random(3)
    for _ in range(40):
        rows = [{"g": rng.choice("ab"), "ok": rng.random() < 0.5, "k": 1, "n": 4, "x": rng.random()} for _ in range(90)]
        rng.choice(rows[30:])[rng.choice(list(rows[0]))] = rng.choice([None, "2", "", 2.0, 0, [1], True, -1])
        text, command = "".join(json.dumps(row) + "\n" for row in rows), rng.choice(COMMANDS) + " --json"
        assert_same(in_small_blocks(lambda text=text, command=command: bayes(command, text)), bayes(command, text))
    assert in_small_blocks.taken > 100


def test_a_decimal_mark_that_shows_late_applies_to_blocks_parsed_ahead(bayes, in_small_blocks):
    text = "g\tx\n" + "a\t1\n" * 300 + "a\t2,5\n" + "a\t1\n" * 120 + "a\t1.500\n" + "a\t1\n" * 200
    mean = in_small_blocks(lambda: bayes("update normal --sigma 1 --get mle", text)).out
    assert float(mean) == pytest.approx((620 + 2.5 + 1500) / 622)


@pytest.mark.parametrize("late", ["b,1", "b,yes", "bb,1"])
def test_cells_of_one_character_may_be_followed_by_longer_ones(bayes, late):
    text = "arm,won\n" + "z,1\nb,0\nb,1\nz,0\n" * 70_000 + late + "\n" + "z,0\n" * 1_000
    rows = bayes("update beta --outcome won --by arm --json", text).json["rows"]
    expected = {"z": (70_000, 71_000), "b": (70_001, 70_000)}
    if late == "bb,1":
        expected |= {"b": (70_000, 70_000), "bb": (1, 0)}
    assert [(row["group"], (row["alpha"] - 1, row["beta"] - 1)) for row in rows] == list(expected.items())
