"""What a picture shows, apart from how it is drawn."""

from collections.abc import Sequence
from typing import NamedTuple


class Curve(NamedTuple):
    label: str
    x: Sequence[float]
    y: Sequence[float]
    shaded: Sequence[tuple[float, float]] = ()
    """Stretches of x under which the area is filled."""
    faint: bool = False


class Curves(NamedTuple):
    x_label: str
    y_label: str
    curves: list[Curve]
    log_x: bool = False
    caption: str = ""


class Forest(NamedTuple):
    """A point and an interval for each label."""

    labels: list[str]
    centres: Sequence[float]
    lowers: Sequence[float]
    uppers: Sequence[float]
    caption: str = ""


Figure = Curves | Forest
