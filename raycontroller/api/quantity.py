"""Kubernetes quantities (`500m`, `2Gi`, `1e3`), as exact decimals."""

import re
from decimal import ROUND_UP, Context, Decimal
from functools import lru_cache

# What the CRDs admit. `parse` is narrower: like Kubernetes, it wants a whole exponent.
PATTERN = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9.]+)?$"

# Characters, and Kubernetes' own ceiling. With the two-digit exponent below, they keep
# `1e999999999` from becoming a number that takes minutes to print.
MAX_LENGTH = 64
MAX_VALUE = 2**63 - 1

_DECIMAL = {"E": 18, "P": 15, "T": 12, "G": 9, "M": 6, "k": 3, "": 0, "m": -3, "u": -6, "n": -9}
_BINARY = {"Ei": 60, "Pi": 50, "Ti": 40, "Gi": 30, "Mi": 20, "Ki": 10}
_QUANTITY = re.compile(
    r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))(?:([KMGTPE]i)|[eE]([+-]?[0-9]{1,2})|([numkMGTPE]?))"
)
_NANO = Decimal("1e-9")
_EXACT = Context(prec=2 * MAX_LENGTH, rounding=ROUND_UP)


class QuantityError(ValueError):
    """The value is no quantity, or is beyond the limits."""


def parse(value: str | int | float) -> Decimal:
    """The amount in base units, rounded up to a billionth as Kubernetes does."""
    text = str(value).strip()
    if len(text) > MAX_LENGTH:
        raise QuantityError(f"a quantity has at most {MAX_LENGTH} characters")
    return _parse(text)


@lru_cache(maxsize=1024)  # Every pass reads the same few figures again.
def _parse(text: str) -> Decimal:
    match = _QUANTITY.fullmatch(text)
    if not match:
        raise QuantityError(f"{text!r} is not a quantity")
    number, binary, exponent, decimal = match.groups()
    if binary:
        amount = _EXACT.multiply(Decimal(number), 1 << _BINARY[binary])
    else:
        amount = Decimal(f"{number}e{exponent or _DECIMAL[decimal]}")
    if amount.copy_abs() > MAX_VALUE:
        raise QuantityError(f"{text!r} is too large a quantity")
    if amount == amount.to_integral_value():
        return Decimal(int(amount))
    return _EXACT.quantize(amount, _NANO).normalize(_EXACT)


def is_binary(value: str | int | float) -> bool:
    """Whether it is written in powers of 1024. A sum keeps the notation of its first term."""
    return str(value).strip().endswith("i")


def format(amount: Decimal | int, *, binary: bool = False) -> str:
    """The canonical text: a whole number with the largest suffix that loses nothing."""
    nanos = int(_EXACT.to_integral_value(_EXACT.scaleb(amount, 9)))
    if nanos == 0:
        return "0"
    whole, fraction = divmod(nanos, 10**9)
    if binary and not fraction and abs(whole) >= 1024:
        suffix = next((name for name, bits in _BINARY.items() if whole % (1 << bits) == 0), "")
        return f"{whole >> _BINARY.get(suffix, 0)}{suffix}"
    suffix = next(name for name, power in _DECIMAL.items() if nanos % 10 ** (power + 9) == 0)
    return f"{nanos // 10 ** (_DECIMAL[suffix] + 9)}{suffix}"
