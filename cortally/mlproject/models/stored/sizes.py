"""The sizes of input for which an exported program is right.

An archive states them as SymPy and Python expressions. These are parsed, and never executed.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

from pydantic import BaseModel

from cortally.mlproject.models.stored import CannotRunError

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "abs": abs,
    "round": round,
    "int": int,
    "float": float,
    "math.floor": math.floor,
    "math.ceil": math.ceil,
    "math.trunc": math.trunc,
    "math.sqrt": math.sqrt,
    "torch._sym_sqrt": math.sqrt,
    "torch.sym_float": float,
    "torch.sym_max": max,
    "torch.sym_min": min,
    "Integer": int,
    "Add": lambda *terms: sum(terms),
    "Mul": lambda *factors: reduce(operator.mul, factors),
}
_SYMBOL = re.compile(r"Symbol\('(\w+)'[^()]*\)")
_OF_INPUT = re.compile(r"L(?:\['?\w+'?\])+\.(?:(size|stride)\(\)\[(\d)\]|storage_offset\(\))")
_MAX_LETTERS = 10_000


class InputSizes(BaseModel):
    """What a program asks of its input of shape (batch, channels, samples).

    Attributes
    ----------
    example : tuple of int
        The sizes that it was exported with.
    formulas : list of str
        Each size as a number, or as a linear function of one symbol.
    ranges : dict
        The least and greatest value of each symbol.
    guards : list of str
        What its code assumed besides, such as that the samples are a multiple of 8.
    """

    example: tuple[int, int, int]
    formulas: list[str]
    ranges: dict[str, tuple[int | None, int | None]]
    guards: list[str]

    @classmethod
    def of(cls, sizes: Sequence[Mapping[str, Any]], program: Mapping[str, Any]) -> "InputSizes":
        """Read them from an archive's ``sizes`` of the input, and from its program."""
        free = [size.get("as_expr") for size in sizes]
        return cls(
            example=[(e["hint"] if e else s)["as_int"] for s, e in zip(sizes, free, strict=True)],
            formulas=[
                _SYMBOL.sub(r"\1", expression["expr_str"]) if expression else str(size["as_int"])
                for size, expression in zip(sizes, free, strict=True)
            ],
            ranges={
                symbol: (ends["min_val"], ends["max_val"])
                for symbol, ends in program["range_constraints"].items()
            },
            guards=[_OF_INPUT.sub(_as_name, guard) for guard in program.get("guards_code", ())],
        )

    def is_fixed(self, axis: int) -> bool:
        """Whether only the example's size will do."""
        return self.formulas[axis].isdecimal()

    def unmet(self, shape: Sequence[int]) -> str | None:
        """Return the first condition that a contiguous input of this shape does not meet."""
        symbols: dict[str, float] = {}
        for axis, (formula, size) in enumerate(zip(self.formulas, shape, strict=True)):
            symbol = next(iter(re.findall(r"\b[a-z]\w*", formula)), None)
            if symbol and symbol not in symbols:
                at_0, at_1 = (_value(formula, {symbol: number}) for number in (0, 1))
                symbols[symbol] = (size - at_0) // ((at_1 - at_0) or 1)
                least, most = self.ranges.get(symbol, (None, None))
                # PyTorch takes every free size to be above 1.
                if size < 2 or not (least or 0) <= symbols[symbol] <= (most or math.inf):
                    lowest = max(2, _value(formula, {symbol: least or 0}))
                    highest = f" <= {_value(formula, {symbol: most})}" if most else ""
                    return _plain(f"{lowest} <= size{axis}{highest}")
            if _value(formula, symbols) != size:
                return _plain(f"size{axis} == {formula}")
        names = {f"size{axis}": size for axis, size in enumerate(shape)} | {"offset": 0}
        names |= {f"stride{axis}": math.prod(shape[axis + 1 :]) for axis in range(3)}
        return next((_plain(guard) for guard in self.guards if not _value(guard, names)), None)


def _as_name(match: re.Match[str]) -> str:
    return match[1] + match[2] if match[1] else "offset"


def _plain(condition: str) -> str:
    return re.sub(r"size([012])", lambda m: ("batch", "channels", "samples")[int(m[1])], condition)


def _value(text: str, names: Mapping[str, float]) -> Any:
    try:
        if len(text) > _MAX_LETTERS:
            raise ValueError(text)
        return _of_node(ast.parse(text.strip(), mode="eval").body, names)
    except ZeroDivisionError:
        return False
    except (SyntaxError, KeyError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise CannotRunError(
            f"has a condition on its input that is no arithmetic: {text[:100]!r}. Export it with "
            "the sizes of the task's windows."
        ) from error


def _of_node(node: ast.expr, names: Mapping[str, float]) -> Any:
    def values(*nodes: ast.expr) -> list[Any]:
        return [_of_node(inner, names) for inner in nodes]

    match node:
        case ast.Constant(value=int() | float() as number):
            return number
        case ast.Name(id=name):
            return names[name]
        case ast.UnaryOp(op=sign, operand=operand):
            return _OPERATORS[type(sign)](*values(operand))
        case ast.BinOp(left=left, op=sign, right=right):
            return _OPERATORS[type(sign)](*values(left, right))
        case ast.BoolOp(op=sign, values=parts):
            return (all if isinstance(sign, ast.And) else any)(_of_node(p, names) for p in parts)
        case ast.IfExp(test=test, body=then, orelse=otherwise):
            return _of_node(then if _of_node(test, names) else otherwise, names)
        case ast.Compare(left=left, ops=signs, comparators=rest):
            sides = values(left, *rest)
            return all(_OPERATORS[type(s)](*sides[k : k + 2]) for k, s in enumerate(signs))
        case ast.Call(func=function, args=arguments):
            return _FUNCTIONS[ast.unparse(function)](*values(*arguments))
    raise ValueError(ast.dump(node))
