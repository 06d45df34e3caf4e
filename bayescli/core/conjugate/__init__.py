"""The registry of families. A family's module loads when it is first used."""

from importlib import import_module

from bayescli.core.conjugate.family import Family

FAMILIES = ("beta", "dirichlet", "gamma", "normal", "revenue")


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise KeyError(name)
    family: Family = import_module(f"{__name__}.{name}").FAMILY
    return family
