"""What a picture shows, apart from how it is drawn."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

Scale = Literal["linear", "log", "percent", "whole"]
Stretch = tuple[float, float]


class Mark(NamedTuple):
    """A line across the x axis."""

    x: float
    label: str = ""


class Curve(NamedTuple):
    label: str
    x: Sequence[float]
    y: Sequence[float]
    shaded: Sequence[Stretch] = ()
    """Stretches of x under which the area is filled."""
    faint: bool = False


class Curves(NamedTuple):
    """Heights above zero."""

    x_label: str
    y_label: str
    curves: list[Curve]
    scale: Scale = "linear"
    caption: str = ""
    marks: Sequence[Mark] = ()


class Intervals(NamedTuple):
    centres: Sequence[float]
    lowers: Sequence[float]
    uppers: Sequence[float]

    def are_points(self) -> bool:
        return list(self.lowers) == list(self.uppers)


class Series(NamedTuple):
    """Data, and a line with its band. Either may be empty."""

    label: str
    data_x: Sequence[float] = ()
    data_y: Sequence[float] = ()
    x: Sequence[float] = ()
    line: Intervals = Intervals((), (), ())


class Trends(NamedTuple):
    x_label: str
    y_label: str
    series: list[Series]
    caption: str = ""
    scale: Scale = "linear"
    x_levels: Sequence[str] = ()
    """The names that 1, 2, ... stand for on that axis."""
    y_levels: Sequence[str] = ()


class Forest(NamedTuple):
    """A point and an interval for each label, all of one quantity."""

    x_label: str
    labels: list[str]
    estimates: Intervals
    caption: str = ""
    scale: Scale = "linear"
    marks: Sequence[Mark] = ()
    shaded: Sequence[Stretch] = ()
    raw: Intervals | None = None
    """What each row's own data say; NaN where it has none."""
    key: str = "estimated"
    """What the estimates are called beside the raw ones; nothing, if an earlier panel has said."""
    pooled: int = 0
    """So many of the last rows sum up the others."""

    def has_bars(self) -> bool:
        """Bare points are drawn as bars from zero."""
        return self.estimates.are_points() and not self.raw and self.scale != "log"


Plot = Curves | Trends | Forest


class Panels(NamedTuple):
    """Unlike quantities, each on an axis of its own."""

    wide: Sequence[Plot]
    small: Sequence[Curves] = ()
    caption: str = ""
    """Of the small ones."""

    def across(self, most: int) -> int:
        """How many small ones stand side by side, so that their rows are about equally full."""
        rows = math.ceil(len(self.small) / most) or 1
        return max(math.ceil(len(self.small) / rows), min(2, most))


Figure = Plot | Panels


def as_panels(figure: Figure) -> Panels:
    return figure if isinstance(figure, Panels) else Panels([figure])
