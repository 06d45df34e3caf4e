"""The statements of --derive. They are a model's, and may name a result's rows as those are printed."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from bayescli.core.expressions.tree import Expression
from bayescli.core.model.language.statement import Statement
from bayescli.errors import BayesError
from bayescli.read.arguments.statements import parse_statements
from bayescli.text import quoted

_PLAIN_NAME = re.compile(r"[^\W\d][\w.]*")
_QUOTED = r"""`[^`]*`|"[^"]*"|'[^']*'"""


def parse_derivations(texts: Iterable[str], rows: Sequence[str] = ()) -> list[Statement]:
    statements = []
    for text in texts:
        if not re.match(r"[^=<>!~]+=(?!=)", text):
            raise BayesError(f"--derive needs NAME = EXPRESSION, such as 'gap = A - B'; not {quoted(text)}")
        statements += parse_statements([_with_rows_quoted(unicodedata.normalize("NFC", text), rows)])
    for statement in statements:
        is_one_label = statement.left.kind == "index" and statement.left.parts[1].kind == "label"
        if (
            statement.left.kind not in ("column", "index")
            or is_one_label
            or not isinstance(statement.right, Expression)
        ):
            raise statement.error("--derive needs NAME = EXPRESSION, such as 'gap = A - B'")
    return statements


def _with_rows_quoted(text: str, rows: Sequence[str]) -> str:
    """x1:x2, log(x) and one-page are rows if the result has them, the longest first. A number stays a number."""
    odd = [row for row in rows if row in text and _PLAIN_NAME.match(row) and not _PLAIN_NAME.fullmatch(row)]
    if not odd:
        return text
    choices = "|".join(map(re.escape, sorted(odd, key=len, reverse=True)))
    pattern = re.compile(rf"{_QUOTED}|(?<![\w.])(?P<row>{choices})(?![\w.])")
    return pattern.sub(lambda match: f"`{match[0]}`" if match["row"] else match[0], text)
