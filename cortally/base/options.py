"""Option models, from whose fields both the commands' flags and the functions' keywords are made.

The parser reads them, so a module that declares one imports no heavy library.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Self, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.base.validation import fault_text

T = TypeVar("T")


def as_list(value: Any) -> Any:
    """Let one value stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


def optional_path(given: str | Path | None) -> Path | None:
    """Expand ``~``. ``mlflow run`` passes an empty string for a parameter that is not given."""
    return Path(given).expanduser() if given else None


Several = Annotated[tuple[T, ...], BeforeValidator(as_list)]
"""A list, for which a single value may stand."""
OptionalPath = Annotated[Path | None, BeforeValidator(optional_path)]


@dataclass(frozen=True)
class Flag:
    """Gives the field that it annotates a flag, whose kind and choices follow from the type.

    Parameters
    ----------
    help : str
        Shown by ``--help`` and in the function's docstring. It may hold ``%(default)s``.
    names : str, optional
        As in ``"-f --force"``. The default is the field's name, after ``--no-`` if it is True.
    group : str, optional
        The heading in ``--help``, if it is not the model's.
    choices : tuple of str, optional
        Those that the flag offers, if they are fewer than the type's.
    is_repeated : bool
        Whether each of several values comes with a flag of its own.
    is_exclusive : bool
        Whether it rules out the other flags that are.
    parse : callable, optional
        Makes the field's value from the flag's words.
    """

    help: str
    names: str = ""
    metavar: str | None = None
    group: str | None = None
    choices: tuple[str, ...] | None = None
    is_repeated: bool = False
    is_exclusive: bool = False
    parse: Callable[[list[str]], Any] | None = None


class Options(BaseModel):
    """An immutable group of options. A wrong name or value raises an ``InputError``."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )
    heading: ClassVar[str | None] = None
    """What ``--help`` lists the flags under."""

    def __init__(self, /, **values: Any) -> None:
        for name in values:
            if name not in type(self).model_fields:
                raise InputError(unknown("option", name, type(self).model_fields))
        try:
            super().__init__(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = fault.get("ctx", {}).get("error")
            if isinstance(cause, InputError):
                raise cause from None
            where = fault["loc"][0] if fault["loc"] else "In the options"
            raise InputError(f"{where}: {fault_text(fault)}.") from None

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Check the values of a mapping, whose keys a user may have written."""
        return cls(**{str(name): value for name, value in values.items()})

    def given(self) -> dict[str, Any]:
        """Return the options that were stated, and none that has only its default."""
        return {name: value for name, value in self if name in self.model_fields_set}

    def replace(self, **changes: Any) -> Self:
        """Return a checked copy with some options changed."""
        return self.of(self.given() | changes)


@dataclass(frozen=True)
class Option:
    """One field of an option model. ``path`` leads to it through the models that hold it."""

    path: tuple[str, ...]
    field: FieldInfo
    flag: Flag | None
    heading: str | None

    @property
    def keyword(self) -> str:
        """Its name in Python."""
        return self.path[-1]

    @property
    def default(self) -> Any:
        """Its value when it is not given."""
        return self.field.get_default(call_default_factory=True)

    @property
    def types(self) -> list[Any]:
        """The types that it takes, apart from None."""
        return [kind for kind in _alternatives(self.field.annotation) if kind is not NoneType]

    @property
    def names(self) -> list[str]:
        """The spellings of its flag."""
        if self.flag and self.flag.names:
            return self.flag.names.split()
        prefix = "--no-" if self.default is True else "--"
        return [prefix + self.keyword.replace("_", "-")]


def options_of(model: type[Options], path: tuple[str, ...] = ()) -> Iterator[Option]:
    """Yield the options of a model, and of the models within it."""
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Options):
            yield from options_of(field.annotation, (*path, name))
        else:
            flag = next((item for item in field.metadata if isinstance(item, Flag)), None)
            yield Option((*path, name), field, flag, (flag and flag.group) or model.heading)


def _alternatives(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for member in get_args(annotation) for kind in _alternatives(member)]
    return [annotation]
