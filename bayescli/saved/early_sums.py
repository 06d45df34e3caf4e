"""The first release summed a group term's slopes as they stood. They are now summed less their shift."""

from bayescli.core.regression.design.sums import Sums
from bayescli.core.statistics import Statistics


def shift_tables(sums: Sums) -> None:
    """In a level's table only the left column of each product was unshifted; in a pair's, both were."""
    for table in sums.levels:
        _shift_side(table, sums, 0)
    for table in sums.pairs:
        _shift_side(table, sums, 0)
        _shift_side(table, sums, 1)


def _shift_side(table: Statistics, sums: Sums, side: int) -> None:
    """The sum of (x - shift) z is that of x z, less the shift times that of z. Column 0 is the ones."""
    for position, name in enumerate(table.columns):
        columns = name.split()
        if shift := sums.shift[int(columns[side])]:
            columns[side] = "0"
            table.values[:, position] -= shift * table[" ".join(columns)]
