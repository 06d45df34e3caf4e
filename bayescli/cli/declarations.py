"""How a command declares its flags, and what may be said of each beside its help."""

import inspect
from enum import Enum, auto
from typing import Annotated, Any, ClassVar, TypeVar, get_args, get_origin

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


class Options:
    """A command's docstring is its help: what follows 'Examples:' up to an empty line, then prose.

    The class holds the defaults, and an instance only what was given.
    """

    words: ClassVar[tuple[str, ...]] = ()
    """Arguments that Tab completes, beside file names."""

    @classmethod
    def declared(cls) -> dict[str, Any]:
        """Each is Annotated[type, Typer's option or argument, *marks]."""
        hints = {name: hint for base in cls.__mro__[::-1] for name, hint in inspect.get_annotations(base).items()}
        return {name: hint for name, hint in hints.items() if get_origin(hint) is Annotated}

    @classmethod
    def marked(cls, kind: type[Mark]) -> dict[str, Mark]:
        marks = ((name, mark) for name, hint in cls.declared().items() for mark in hint.__metadata__)
        return {name: mark for name, mark in marks if isinstance(mark, kind)}

    def take(self, name: str, words: list[str]) -> None:
        """As if the flag had been typed with each of these words."""
        holds = get_args(self.declared()[name])[0]
        if holds is bool:
            setattr(self, name, True)
        else:
            setattr(self, name, words if list[str] in get_args(holds) else words[0])
