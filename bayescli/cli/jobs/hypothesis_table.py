"""`diagnose` on a table of hypotheses."""

from bayescli.cli.commands.diagnose import Diagnose
from bayescli.cli.jobs.results import note_reading, stacked
from bayescli.cli.jobs.settings import reading_of
from bayescli.cli.jobs.weighing_result import result_of_weighing
from bayescli.core.diagnosis.theorem import Hypothesis
from bayescli.errors import BayesError
from bayescli.read.arguments.evidence import hypothesis
from bayescli.read.arguments.numbers import ratio
from bayescli.read.shapes.shape import cannot_tell, rows_of, usual
from bayescli.read.tables.cells import column_key
from bayescli.read.tables.fields import Field
from bayescli.read.tables.table import Table
from bayescli.result import Result


def from_table(options: Diagnose) -> Result:
    expected = [] if options.header is False else ["hypothesis", "prior"]
    table = Table(options.data or [], reading_of(options, counted=False), expected)
    fields = _fields(table) if table.first.sample else {}
    groups: dict[str, list[Hypothesis]] = {}
    for batch in table.batches(fields):
        cells = {role: [texts[code] for code in codes] for role, (codes, texts) in batch.labels.items()}
        cells |= {role: list(map(repr, values.tolist())) for role, values in batch.numbers.items()}
        codes, keys, _ = rows_of(batch)
        for row, (name, *texts) in enumerate(zip(*(cells[role] for role in fields))):
            try:
                groups.setdefault(keys[0 if codes is None else codes[row]], []).append(hypothesis(name, texts))
            except BayesError as error:
                raise BayesError(f"{batch.place(row)}: {error}") from None
    results = {key: result_of_weighing(hypotheses) for key, hypotheses in (groups or {"": []}).items()}
    return note_reading(stacked(results), table)


def _fields(table: Table) -> dict[str, Field]:
    free = table.free()
    if len(free) < 3:
        raise cannot_tell(table, "a hypothesis, a prior and a likelihood", "a table with those three")
    texts = [column for column in free if table.kind(column) != "number"]
    name = usual(free, ("hypothesis", "name"), "a header") or (texts or free)[0]
    numeric = [column for column in free if column != name and column not in texts]
    prior = usual(free, ("prior", "priors"), "a header") or next(iter(numeric), "")
    others = [column for column in free if column not in (name, prior)]
    so_named = [column for column in others if "likelihood" in column_key(column)]
    likelihoods = so_named or [column for column in others if column in numeric]
    if not prior or not likelihoods:
        raise cannot_tell(
            table, "the prior and the likelihoods", "a header that names hypothesis, prior and likelihood"
        )

    def field(column: str) -> Field:
        return Field(column, "label" if any(map(ratio, table.sample(column))) else "number")

    roles = {"prior": prior, "likelihood": likelihoods[0]}
    roles |= {f"likelihood {number}": column for number, column in enumerate(likelihoods[1:], 2)}
    return {"hypothesis": Field(name, "label")} | {role: field(column) for role, column in roles.items()}
