"""Options that commands share. A command is a class that inherits the groups it needs."""

from functools import partial
from typing import Annotated, Any, Literal

import typer

from bayescli.cli.declarations import IDLE, FileUse, Needs, Options, Remembered
from bayescli.render.formats.registry import FORMATS

Text = str | None
Texts = list[str] | None
MEASURED, LAYOUT, LABEL, CHOICE = Remembered
READ, WRITTEN = FileUse
_TABLE = Needs("read", "no table is read")


def option(section: str, names: str, text: str) -> Any:
    """`names` reads as in the help: '--sens --tpr P' is two flags and a placeholder for the value."""
    flags = [word for word in names.split() if word.startswith("-")]
    placeholder = next((word for word in names.split() if not word.startswith("-")), None)
    return typer.Option(*flags, metavar=placeholder, help=text, rich_help_panel=section)


def arguments(placeholder: str, text: str) -> Any:
    return typer.Argument(metavar=placeholder, help=text)


def _adds(column: str) -> Needs:
    return Needs(column, "the result summarizes no distribution")


in_data = partial(option, "Data")
in_model = partial(option, "Model")
_output = partial(option, "Output")
_posterior = partial(option, "Posterior")
_reading = partial(option, "Reading files")
_learning = partial(option, "Learning over time")
_sampling = partial(option, "Sampling")

SECTIONS = ["Data", "Model", "Posterior", "Learning over time", "Sampling", "Output", "Reading files"]


class Output(Options):
    marks = (IDLE,)  # the reporter serves these itself, for any result
    format: Annotated[str, _output(f"--format {'|'.join(FORMATS)}", "The form of the output.")] = "table"
    json: Annotated[bool, _output("--json", "Short for --format json.")] = False
    digits: Annotated[Text, _output("--digits N", "Significant digits in tables.")] = None
    columns: Annotated[Text, _output("--columns all|A,B", "Show every row and column, or these columns.")] = None
    sort: Annotated[Text, _output("--sort COL[:up]", "Order the rows, largest first; :up for smallest.")] = None
    get: Annotated[Texts, _output("--get KEY", "Print only a fact, a column or ROW.COLUMN.")] = None
    require: Annotated[Texts, _output("--require KEY>=VALUE", "Exit with 1 unless this holds.")] = None
    quiet: Annotated[bool, _output("--quiet -q", "Print nothing.")] = False
    explain: Annotated[bool, _output("--explain", "Show the arithmetic, with your numbers.")] = False
    plot: Annotated[bool, _output("--plot", "Draw in the terminal.")] = False
    plot_file: Annotated[Text, _output("--plot-file FILE", "Write a figure: .png, .svg or .pdf."), WRITTEN] = None


class Level(Options):
    marks = (Needs("lower", "the result has no interval"),)
    level: Annotated[str, _posterior("--level P", "The probability inside the interval.")] = "0.95"


class Summary(Level):
    marks = (_adds("lower"),)
    interval: Annotated[Literal["eti", "hdi"], _posterior("--interval eti|hdi", "Equal tails, or highest density.")] = (
        "eti"
    )
    above: Annotated[Text, _posterior("--above X", "Add p_above, the probability above X."), _adds("p_above")] = None
    below: Annotated[Text, _posterior("--below X", "Add p_below, the probability below X."), _adds("p_below")] = None
    between: Annotated[Text, _posterior("--between A,B", "Add p_between."), _adds("p_between")] = None
    quantiles: Annotated[Text, _posterior("--quantiles P,...", "Add quantiles: 0.05 adds q5.")] = None
    at: Annotated[Text, _posterior("--at X", "Add the density at X."), _adds("density")] = None


class Files(Options):
    marks = (_TABLE,)
    by: Annotated[Texts, in_data("--by COL", "Repeat the analysis for each group."), LAYOUT] = None
    where: Annotated[Texts, in_data("--where COL=VALUE", "Keep rows that match; also =A,B != < <= > >=.")] = None
    count: Annotated[Text, in_data("--count COL", "How many times each row occurred."), LAYOUT] = None
    missing: Annotated[
        Literal["drop", "zero"] | None, in_data("--missing drop|zero", "What a missing outcome or revenue means."), IDLE
    ] = None
    allow_empty: Annotated[bool, in_data("--allow-empty", "Accept input that has no rows."), IDLE] = False
    delimiter: Annotated[Text, _reading("--delimiter CHAR", "The separator; also tab, space or none.")] = None
    decimal: Annotated[Text, _reading("--decimal CHAR", "The decimal mark: . or ,")] = None
    thousands: Annotated[Text, _reading("--thousands CHAR", "The mark between thousands.")] = None
    encoding: Annotated[Text, _reading("--encoding NAME", "If not UTF-8: cp1252, utf-16, ..."), IDLE] = None
    header: Annotated[bool | None, _reading("--header/--no-header", "Whether the first row names the columns.")] = None
    skip: Annotated[Text, _reading("--skip N", "Pass over the first N lines.")] = None
    lines: Annotated[Text, _reading("--lines A-B", "Keep only these lines as data; also A- or -B.")] = None
    sheet: Annotated[Text, _reading("--sheet NAME", "The sheet of a workbook.")] = None
    na: Annotated[Texts, _reading("--na TEXT", "Another spelling of a missing value, or none.")] = None
    totals: Annotated[
        Literal["drop", "keep"] | None, _reading("--totals drop|keep", "What to do with rows labelled as totals.")
    ] = None


class TrialCounts(Options):
    successes: Annotated[Text, in_data("--successes N|COL", "The number of successes."), MEASURED] = None
    failures: Annotated[Text, in_data("--failures N|COL", "The number of failures."), MEASURED] = None
    trials: Annotated[Text, in_data("--trials N|COL", "The number of trials."), MEASURED] = None
    success: Annotated[Text, in_data("--success LABEL", "Which label counts as a success."), LABEL] = None


class Trials(TrialCounts):
    outcome: Annotated[
        Text, in_data("--outcome COL[=VALUE]", "A column of 0/1, yes/no, true/false or H/T."), MEASURED
    ] = None


class Categories(Options):
    category: Annotated[Text, in_data("--category COL", "The column of category labels."), MEASURED] = None


class Values(Options):
    value: Annotated[Text, in_data("--value COL", "The column of values or event counts."), MEASURED] = None


class Means(Options):
    sd: Annotated[Text, in_data("--sd COL", "Each row is the mean of --count values with this sd."), MEASURED] = None


class Exposure(Options):
    exposure: Annotated[
        Text, in_data("--exposure N|COL", "The time or size in which events were counted."), MEASURED
    ] = None


class Censoring(Options):
    event: Annotated[
        Text, in_data("--event COL[=VALUE]", "1 where a time ended in the event, 0 where censored."), CHOICE
    ] = None


class PriorOnly(Options):
    prior_only: Annotated[
        bool, in_model("--prior-only", "Leave the observations out, to see what the priors imply.")
    ] = False


class EachRow(Options):
    each_row: Annotated[bool, in_data("--each-row", "Make each row a group.")] = False


class Learning(Options):
    state: Annotated[Text, _learning("--state FILE", "Continue from this file, and replace it safely."), WRITTEN] = None
    discount: Annotated[Text, _learning("--discount P", "Keep this share of the earlier data's weight.")] = None
    half_life: Annotated[Text, _learning("--half-life N", "Halve a group's past for every N of its new data.")] = None
    batch_id: Annotated[Text, _learning("--batch-id TEXT", "Name this batch, so that a retry counts once.")] = None


class Stream(Options):
    steps: Annotated[bool, _learning("--steps", "Print the posterior after each batch.")] = False
    follow: Annotated[bool, _learning("--follow", "Report, and save any state, as lines arrive."), _TABLE] = False


class Sampling(Options):
    marks = (IDLE,)
    seed: Annotated[str, _sampling("--seed N", "The seed, where the method is sampled.")] = "0"
    ess: Annotated[str, _sampling("--ess N", "The effective sample size to reach.")] = "2000"
    draws_file: Annotated[Text, _sampling("--draws-file FILE", "Write posterior draws as CSV."), WRITTEN] = None


class Deriving(Summary, Sampling):
    derive: Annotated[Texts, _posterior("--derive NAME=EXPRESSION", "Add a row that is a function of the others.")] = (
        None
    )
