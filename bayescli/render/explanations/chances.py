"""A probability in a sentence, which never claims certainty."""

from bayescli.text import percent

_NEARLY_CERTAIN = 0.999999


def chance_in_words(chance: float, ceiling: float = _NEARLY_CERTAIN) -> str:
    return percent(chance) if chance < ceiling else f"over {percent(ceiling)}"
