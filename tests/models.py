"""Models built without the command line, for the tests of their parts."""

import numpy as np

from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.model.compiled.scope import Domains
from bayescli.core.model.data import LabelColumn, ModelData
from bayescli.core.model.fit import program_of
from bayescli.core.model.solving.solve import Solver
from bayescli.read.arguments.statements import parse_statements


def solver_of(text, sampling=SamplerSettings(), **columns):
    """A column of whole numbers can also be an index."""
    program = program_of(parse_statements([text]), list(columns))
    size = max(map(len, columns.values()), default=0)
    labels = {
        name: LabelColumn(np.asarray(columns[name]), [str(code) for code in range(max(columns[name]) + 1)])
        for name in program.labels
        if name in columns
    }
    data = ModelData(size, {name: np.asarray(column, dtype=float) for name, column in columns.items()}, labels)
    return Solver(Domains(program, data.numbered(np.arange(1, size + 1), as_labels=True)), sampling)


def table(**columns):
    return "\n".join([",".join(columns), *(",".join(map(str, row)) for row in zip(*columns.values()))]) + "\n"
