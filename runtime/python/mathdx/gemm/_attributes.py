"""Descriptors that show the attributes of a library object as Python values."""

import numbers
import operator
from collections.abc import Iterable
from typing import Any, Generic, TypeVar

from .._native import GemmObject
from ._choices import Named

Value = TypeVar("Value")
Given = TypeVar("Given")
Member = TypeVar("Member", bound=Named)


class HasAttributes:
    __slots__ = ("_object",)
    _object: GemmObject

    @classmethod
    def _table(cls) -> dict[str, "Attribute[Any, Any]"]:
        return {name: each for name, each in vars(cls).items() if isinstance(each, Attribute)}

    def attributes(self) -> dict[str, Any]:
        """Every attribute's value, by name."""
        return {name: getattr(self, name) for name in self._table()}

    def _holder_of(self, name: str) -> GemmObject:
        return self._object

    def _assign(self, attribute: "Attribute[Any, Given]", value: Given) -> None:
        raise AttributeError(f"{attribute.name} cannot be changed; make a new {type(self).__name__}")

    def _shown(self, names: Iterable[str]) -> str:
        values = {name: getattr(self, name) for name in names}
        words = (f"{name}={str(each) if isinstance(each, Named) else each!r}" for name, each in values.items())
        return f"{type(self).__name__}({', '.join(words)})"


class Attribute(Generic[Value, Given]):
    """An attribute that reads as a Value, and is set from a Given."""

    name: str

    def __init__(self, *, writable: bool = True) -> None:
        self.writable = writable

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: HasAttributes | None, owner: type) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]  # for help() and the like
        return self.read(instance._holder_of(self.name))

    def __set__(self, instance: HasAttributes, value: Given) -> None:
        if not self.writable:
            raise AttributeError(f"{self.name} can only be read")
        instance._assign(self, value)

    def read(self, holder: GemmObject) -> Value:
        raise NotImplementedError

    def write(self, holder: GemmObject, value: Given) -> None:
        raise NotImplementedError


def as_integer(name: str, value: int) -> int:
    if not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} is {value!r}, but must be an integer")
    if operator.index(value).bit_length() > 63:
        raise ValueError(f"{name} is {value}, but must fit in 64 bits")
    return int(value)


def as_member(name: str, value: str, choices: type[Member]) -> Member:
    try:
        return choices(value)
    except ValueError:
        error = ValueError if isinstance(value, str) else TypeError
        raise error(f"{name} is {value!r}, but must be one of {', '.join(choices)}") from None


def as_items(name: str, values: Iterable[Given]) -> list[Given]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{name} is {values!r}, but must be a list or a tuple")
    return list(values)


class Integer(Attribute[int, int]):
    def read(self, holder: GemmObject) -> int:
        return holder.integer(self.name)

    def write(self, holder: GemmObject, value: int) -> None:
        holder.set_integer(self.name, as_integer(self.name, value))


class Flag(Attribute[bool, bool]):
    def read(self, holder: GemmObject) -> bool:
        return holder.integer(self.name) != 0

    def write(self, holder: GemmObject, value: bool) -> None:
        if value not in (False, True):
            raise TypeError(f"{self.name} is {value!r}, but must be True or False")
        holder.set_integer(self.name, int(value))


class Real(Attribute[float, float]):
    def read(self, holder: GemmObject) -> float:
        return holder.real(self.name)

    def write(self, holder: GemmObject, value: float) -> None:
        if not isinstance(value, numbers.Real):
            raise TypeError(f"{self.name} is {value!r}, but must be a real number")
        holder.set_real(self.name, float(value))


class Text(Attribute[str, str]):
    def read(self, holder: GemmObject) -> str:
        return holder.text(self.name)

    def write(self, holder: GemmObject, value: str) -> None:
        if not isinstance(value, str) or "\0" in value:
            raise TypeError(f"{self.name} is {value!r}, but must be a str with no null character")
        holder.set_text(self.name, value)


class Choice(Attribute[Member, Member | str]):
    def __init__(self, choices: type[Member], *, writable: bool = True) -> None:
        super().__init__(writable=writable)
        self.choices = choices

    def read(self, holder: GemmObject) -> Member:
        return self.choices(holder.text(self.name))

    def write(self, holder: GemmObject, value: Member | str) -> None:
        holder.set_text(self.name, as_member(self.name, value, self.choices))


class Choices(Attribute[tuple[Member, ...], Iterable[Member | str]]):
    """A choice's number is its place in its enumeration."""

    def __init__(self, choices: type[Member], *, writable: bool = True) -> None:
        super().__init__(writable=writable)
        self.choices = choices

    def read(self, holder: GemmObject) -> tuple[Member, ...]:
        return tuple(list(self.choices)[place] for place in holder.integers(self.name))

    def write(self, holder: GemmObject, value: Iterable[Member | str]) -> None:
        members = [as_member(self.name, each, self.choices) for each in as_items(self.name, value)]
        holder.set_integers(self.name, [list(self.choices).index(each) for each in members])


class Integers(Attribute[tuple[int, ...], Iterable[int]]):
    def read(self, holder: GemmObject) -> tuple[int, ...]:
        return tuple(holder.integers(self.name))

    def write(self, holder: GemmObject, value: Iterable[int]) -> None:
        holder.set_integers(self.name, [as_integer(self.name, each) for each in as_items(self.name, value)])


class Shapes(Attribute[tuple[tuple[int, ...], ...], None]):
    """The library lists them end to end."""

    def __init__(self, axes: int) -> None:
        super().__init__(writable=False)
        self.axes = axes

    def read(self, holder: GemmObject) -> tuple[tuple[int, ...], ...]:
        values = holder.integers(self.name)
        return tuple(tuple(values[start : start + self.axes]) for start in range(0, len(values), self.axes))


class Flags(Attribute[tuple[str, ...], None]):
    """A flag for each of some arguments, read as the names of those that have it."""

    def __init__(self, *arguments: str) -> None:
        super().__init__(writable=False)
        self.arguments = arguments

    def read(self, holder: GemmObject) -> tuple[str, ...]:
        return tuple(name for name, flag in zip(self.arguments, holder.integers(self.name), strict=True) if flag)
