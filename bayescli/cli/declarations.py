"""How a command declares its flags, and what may be said of each beside its help.

No flag is ignored in silence: before anything is written, each that was typed must have been read by the job.
Shared flags are often read before it is known whether they apply, so they also name what the result must hold.
"""

import inspect
from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar, get_args

from bayescli.errors import BayesError

Mark = TypeVar("Mark")


class Remembered(Enum):
    """A saved fit keeps this flag, gives it back to later calls, and refuses another value."""

    MEASURED = auto()
    """A column that was measured. These come back together, to a table that has any of them."""
    LAYOUT = auto()
    """A column that groups or counts the rows. It comes back to a table that has it."""
    LABEL = auto()
    """The label that was counted. It comes back to data that may hold it."""
    CHOICE = auto()
    """Anything else. It always comes back."""


class Needs(NamedTuple):
    """The flag is refused unless the result has this column or fact."""

    key: str = ""
    otherwise: str = ""
    """What is so without it."""


IDLE = Needs()
"""The flag asks for nothing: it says how to do what may be done anyway."""


class FileUse(Enum):
    """The flag may name a file. So may any argument, which is then read."""

    READ = auto()
    WRITTEN = auto()


class Options:
    """A command's docstring is its help: what follows 'Examples:' up to an empty line, then prose.

    The class holds the defaults, and an instance only what was given.
    """

    __slots__ = ("__dict__", "_read", "_typed", "arguments")
    words: ClassVar[tuple[str, ...]] = ()
    """Arguments that Tab completes, beside file names."""
    marks: ClassVar[tuple[object, ...]] = ()
    """For all the flags that this very class declares, unless they have their own of the kind."""

    def __init__(self, values: dict[str, Any], typed: dict[str, str]) -> None:
        """`typed` has each flag as the user spelled it."""
        self._read: set[str] = set()
        self._typed = typed
        vars(self).update(values)
        given = [value for name, value in values.items() if name not in typed and value]
        self.arguments: list[str] = [word for value in given for word in ([value] if isinstance(value, str) else value)]

    if not TYPE_CHECKING:  # or any name would pass for a flag

        def __getattribute__(self, name):
            object.__getattribute__(self, "_read").add(name)
            return object.__getattribute__(self, name)

    @classmethod
    def declared(cls) -> dict[str, Any]:
        """Each is Annotated[type, Typer's option or argument, *marks]."""
        return {name: hint for base in cls.__mro__[::-1] for name, hint in _declared_by(base).items()}

    @classmethod
    def marked(cls, kind: type[Mark]) -> dict[str, Mark]:
        return {
            name: mark
            for base in cls.__mro__[::-1]
            for name, hint in _declared_by(base).items()
            for mark in (*vars(base).get("marks", ()), *hint.__metadata__)
            if isinstance(mark, kind)
        }

    def paths(self, use: FileUse) -> dict[str, Any]:
        """The values of the typed flags that name such files."""
        uses = self.marked(FileUse)
        return {flag: vars(self)[name] for name, flag in self._typed.items() if uses.get(name) is use}

    def waive(self, name: str) -> None:
        """The flag has had its effect, though not in the usual way."""
        self._typed.pop(name, None)

    def refuse_ignored(self, result_has: Callable[[str], bool]) -> None:
        needs = self.marked(Needs)
        for name, flag in self._typed.items():
            if needs.get(name) is IDLE:
                continue
            if name in needs and not result_has(needs[name].key):
                raise BayesError(f"{flag} would do nothing, since {needs[name].otherwise}; leave it out")
            if name not in self._read:
                raise BayesError(f"{flag} would do nothing in this call; leave it out")

    def take(self, name: str, words: list[str]) -> None:
        """As if the flag had been typed with each of these words."""
        holds = get_args(self.declared()[name])[0]
        if holds is bool:
            setattr(self, name, True)
        else:
            setattr(self, name, words if list[str] in get_args(holds) else words[0])


@cache
def _declared_by(group: type) -> dict[str, Any]:
    return {name: hint for name, hint in inspect.get_annotations(group).items() if hasattr(hint, "__metadata__")}
