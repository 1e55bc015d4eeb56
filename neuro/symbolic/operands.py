"""Stand-ins for numbers and arrays, on which code that was written for NumPy leaves a trace."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from neuro.symbolic import functions as f
from neuro.symbolic.symbols import TRUTHS, Real, Symbol, Truth

_MOST_FACTORS = 64  # of a whole power that is written as a product


class Untraceable(TypeError):
    """Its message is the cure."""


def real(value: Any) -> Real:
    """A truth counts as 1 or 0."""
    if not isinstance(value, Operand):
        return float(value)
    return f.where(value.symbol, 1.0, 0.0) if _is_truth(value.symbol) else value.symbol


def _truth(value: Any) -> Truth:
    if not isinstance(value, Operand):
        return bool(value)
    return value.symbol if _is_truth(value.symbol) else f.is_not(f.equal(value.symbol, 0.0))


def _is_truth(symbol: Symbol) -> bool:
    return symbol.operation in TRUTHS


def operand(value: Real) -> Any:
    return Operand(value) if isinstance(value, Symbol) else value


def _power(x: Real, exponent: Real) -> Real:
    if isinstance(exponent, Symbol) or not exponent.is_integer() or abs(exponent) > _MOST_FACTORS:
        return f.where(x > 0.0, f.exp(exponent * f.log(f.maximum(x, 1e-30))), 0.0)
    product = math.prod([x] * abs(int(exponent)), start=1.0)
    return product if exponent >= 0 else 1.0 / product


def _remainder(x: Real, divisor: Real) -> Real:
    return x - divisor * f.floor(x / divisor)


_ON_REALS: dict[str, Callable[..., Real]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "positive": lambda x: x,
    "conjugate": lambda x: x,
    "absolute": abs,
    "fabs": abs,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": f.equal,
    "not_equal": lambda a, b: f.is_not(f.equal(a, b)),
    "minimum": f.minimum,
    "fmin": f.minimum,
    "maximum": f.maximum,
    "fmax": f.maximum,
    "clip": lambda x, low, high: f.minimum(f.maximum(x, low), high),
    "sign": f.sign,
    "copysign": lambda x, y: f.where(y < 0.0, -abs(x), abs(x)),
    "heaviside": lambda x, middle: f.where(x > 0.0, 1.0, f.where(x < 0.0, 0.0, middle)),
    "floor": f.floor,
    "ceil": lambda x: -f.floor(-x),
    "rint": f.nearest,
    "floor_divide": lambda x, divisor: f.floor(x / divisor),
    "remainder": _remainder,
    "fmod": lambda x, divisor: f.sign(x) * _remainder(abs(x), abs(divisor)),
    "power": _power,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1.0 / x,
    "sqrt": f.sqrt,
    "hypot": lambda x, y: f.sqrt(x * x + y * y),
    "exp": f.exp,
    "expm1": lambda x: f.exp(x) - 1.0,
    "log": f.log,
    "log1p": lambda x: f.log(1.0 + x),
    "log10": lambda x: f.log(x) / math.log(10),
    "sin": f.sin,
    "cos": f.cos,
    "tan": lambda x: f.sin(x) / f.cos(x),
    "arctan2": f.atan2,
    "arctan": lambda x: f.atan2(x, 1.0),
    "arcsin": lambda x: f.atan2(x, f.sqrt(1.0 - x * x)),
    "arccos": lambda x: f.atan2(f.sqrt(1.0 - x * x), x),
    "sinh": lambda x: 0.5 * (f.exp(x) - f.exp(-x)),
    "cosh": lambda x: 0.5 * (f.exp(x) + f.exp(-x)),
    "tanh": f.tanh,
    **dict.fromkeys(("deg2rad", "radians"), lambda x: (math.pi / 180) * x),
    **dict.fromkeys(("rad2deg", "degrees"), lambda x: (180 / math.pi) * x),
}
_ON_TRUTHS: dict[str, Callable[..., Truth]] = {
    **dict.fromkeys(("bitwise_and", "logical_and"), operator.and_),
    **dict.fromkeys(("bitwise_or", "logical_or"), operator.or_),
    **dict.fromkeys(("invert", "logical_not"), f.is_not),
}


def _apply(ufunc: np.ufunc, *values: Any) -> Any:
    """On single numbers."""
    name = ufunc.__name__
    if not any(isinstance(each, Operand) for each in values):
        return ufunc(*values).item()
    if name in _ON_TRUTHS:
        return operand(_ON_TRUTHS[name](*map(_truth, values)))
    if name not in _ON_REALS:
        raise Untraceable(f"np.{name} has no trace; write it with arithmetic and the elementary functions")
    return operand(_ON_REALS[name](*map(real, values)))


def _plain(value: Any) -> Any:
    """As NumPy can hold it without calling back."""
    if isinstance(value, Operand):
        return np.array(value, object)
    return value.view(np.ndarray) if isinstance(value, Operands) else value


def _traced(result: Any) -> Any:
    is_array = isinstance(result, np.ndarray) and result.dtype == object
    return (result.view(Operands) if result.ndim else result.item()) if is_array else result


def _ufunc(_: Any, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
    if ufunc is np.matmul:
        result = np.matmul(*(np.asarray(_plain(each), object) for each in inputs))
    else:
        elementwise = np.frompyfunc(lambda *values: _apply(ufunc, *values), ufunc.nin, 1)
        result = getattr(elementwise, method)(*map(_plain, inputs), **options)
    if out is None:
        return _traced(result)
    _plain(out[0])[...] = result
    return out[0]


def where(condition: Any, yes: Any, no: Any) -> Any:
    """Choose between two values, in a way that can be traced. It takes the place of ``if`` in a controller's ``act``.

    Parameters
    ----------
    condition : bool or array_like of bool
        Join several with ``&`` and ``|``.
    yes, no : float or array_like
        The result where it holds, and where it does not. Both are always computed.

    Returns
    -------
    float or ndarray
        As from `numpy.where`, but a number for numbers.

    Examples
    --------
    >>> import rip_env
    >>> rip_env.where(abs(-0.1) < 0.4, 2.0, 0.0)
    2.0
    """
    arrays = [np.asarray(_plain(each)) for each in (condition, yes, no)]
    if all(each.dtype != object for each in arrays):
        chosen = np.where(*arrays)
        return chosen if chosen.ndim else chosen.item()
    choose = np.frompyfunc(lambda test, a, b: operand(f.where(_truth(test), real(a), real(b))), 3, 1)
    return _traced(choose(*arrays))


def _function(self: Any, func: Callable[..., Any], types: Any, args: Any, kwargs: Any) -> Any:
    if func is np.where:
        return where(*args)
    if func is np.clip:
        limits = {name.removeprefix("a_"): limit for name, limit in kwargs.items()}
        return Operands.of(args[0]).clip(*args[1:], **limits)
    return _traced(func(*_unwrapped(args), **{key: _unwrapped(each) for key, each in kwargs.items()}))


def _unwrapped(value: Any) -> Any:
    """An array with no symbol in it is one of floats again, which all of NumPy takes."""
    if type(value) in (list, tuple):
        return type(value)(map(_unwrapped, value))
    if isinstance(value, Operands) and not any(isinstance(each, Operand) for each in value.flat):
        return _plain(value).astype(float)
    return _plain(value)


class Operand(NDArrayOperatorsMixin):
    """One number."""

    __slots__ = ("symbol",)
    __array_ufunc__ = _ufunc
    __array_function__ = _function
    # It is as immutable as a float, so `a += b` makes a new one.
    __iadd__ = NDArrayOperatorsMixin.__add__
    __isub__ = NDArrayOperatorsMixin.__sub__
    __imul__ = NDArrayOperatorsMixin.__mul__
    __itruediv__ = NDArrayOperatorsMixin.__truediv__
    __imod__ = NDArrayOperatorsMixin.__mod__
    __ipow__ = NDArrayOperatorsMixin.__pow__
    __iand__ = NDArrayOperatorsMixin.__and__
    __ior__ = NDArrayOperatorsMixin.__or__

    def __init__(self, symbol: Symbol) -> None:
        self.symbol = symbol

    def __bool__(self) -> bool:
        raise Untraceable(
            "Use rip_env.where(condition, a, b) in place of `if`, & and | in place of `and` and `or`, and np.minimum, "
            "np.maximum or np.clip on single numbers in place of min and max"
        )

    def __float__(self) -> float:
        raise Untraceable(
            "Leave out float() and dtype=float, use NumPy's functions in place of math's, and make an array with "
            "np.array([…]) in place of filling one"
        )

    def __index__(self) -> int:
        raise Untraceable("Use np.floor in place of int(), and rip_env.where to choose between values")

    def item(self) -> "Operand":
        return self

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """On an array of objects, np.sin calls each one's method of that name."""
        if name not in _ON_REALS:
            raise AttributeError(name)
        return lambda *others: getattr(np, name)(self, *others)


class Operands(np.ndarray):
    """An array, whose items may be numbers too."""

    __array_ufunc__ = _ufunc
    __array_function__ = _function

    @classmethod
    def of(cls, values: Any) -> "Operands":
        return np.array(values, object).view(cls)
