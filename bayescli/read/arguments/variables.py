"""The variables that a formula's text holds, whatever its operators make of them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from bayescli.core.expressions.tree import Expression
from bayescli.read.arguments.expressions import ExpressionParser, as_factor, as_offset
from bayescli.read.arguments.tokens import END, Tokens

_WORD = re.compile(r"\w+")


class Variables(NamedTuple):
    left_side: Expression
    offsets: tuple[Expression, ...]
    by_text: dict[str, Expression]
    """In the order of the text. A column is there both as a number and as a factor."""


def variables_in(text: str, columns: list[str], in_use: Iterable[str]) -> Variables:
    """A column keeps its first spelling. A dot gives the header's, unless the texts `in_use` show that it did not."""
    tokens, words = Tokens(text), set(_WORD.findall(" ".join(in_use)))
    expressions = ExpressionParser(tokens, columns)
    left_side = expressions.expression()
    written: list[Expression] = []
    dotted: list[str] = []
    while tokens.peek() != END:
        if tokens.accept("."):
            dotted = columns
            # Settle their spelling now, ahead of any later mention.
            for name in columns:
                if not words or words.issuperset(_WORD.findall(name)):
                    expressions.column(name)
        elif tokens.peek().kind in ("name", "quoted"):
            written.append(expressions.primary())
        else:
            tokens.take()
    by_text: dict[str, Expression] = {}
    for expression in (*written, *map(expressions.column, dotted)):
        variable = expression.parts[0] if expression.kind == "factor" else expression
        by_text.setdefault(variable.text, variable)
        if variable.kind == "column":
            by_text.setdefault(as_factor(variable).text, as_factor(variable))
    offsets = dict.fromkeys(as_offset(call) for call in written if call.kind == "offset")
    return Variables(left_side, tuple(offsets), by_text)
