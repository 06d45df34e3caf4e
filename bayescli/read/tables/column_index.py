"""Finding a file's column by name. Letter case counts only where it tells two columns apart."""

from bayescli.errors import BayesError, suggestion
from bayescli.read.tables import cells
from bayescli.read.tables.chunks import File


class ColumnIndex:
    def __init__(self, file: File) -> None:
        self.file = file
        self.positions: dict[str, list[int]] = {}
        for position, name in enumerate(file.names):
            self.positions.setdefault(cells.column_key(name), []).append(position)
        # A header may be written as a comment, and be asked for with its mark or without.
        for name in file.names[:1]:
            for spelling in filter(None, (name.lstrip("#"), name and f"# {name}")):
                self.positions.setdefault(cells.column_key(spelling), [0])

    def position(self, name: str, flag: str = "") -> int:
        file = self.file
        found = self.positions.get(cells.column_key(name), [])
        found = [p for p in found if file.names[p] == cells.label(name)] or found
        if len(found) > 1:
            raise BayesError(f"{file.name} has {len(found)} columns named '{name}'; rename all but one")
        if not found:
            cure = suggestion(name, filter(None, file.names))
            cure += "" if file.has_header else " (it was read as having no header; see --header and --skip)"
            purpose = f" for {flag}" if flag else ""
            raise BayesError(f"{file.name} has no column '{name}'{purpose}; {cure}")
        return found[0]
