"""Reads an entrypoint that was written for KubeRay's submitter.

There, the submitter's shell parses the entrypoint before Ray's does, so people escape separators
and the head's variables, and use the submitter's. Here only Ray's shell parses it. Those habits are
honoured, and all other text is left exactly as it is.
"""

import re

_PIECE = re.compile(
    r"""
      (?P<escaped>
          (?: \d?(?<!\\[&|;<>])(?:\\[&|;<>])+\d? | (?<!\S)(?:'&&'|"&&"|'\|\|'|"\|\|") ) (?=\s+\S)
        | \d?\\>\\&\d (?!\S)
        | \\\$ (?=[A-Za-z_{])
      )
    | (?P<literal> '[^']*' | \\. )
    | "(?:[^"\\]|\\.)*"
    | (?P<separator> [&|;\n] ) \s*+ (?=\S)
    | \n\s*+
    """,
    re.VERBOSE | re.DOTALL,
)
_VARIABLE = re.compile(r"\\.|\$[{(]?([A-Za-z_][A-Za-z0-9_]*)", re.DOTALL)
# These take an escaped separator as an argument of their own.
_TAKES_SEPARATORS = re.compile(r"\s-(?:exec|execdir|ok)\s")


def unescape(text: str) -> str:
    """`a \\&\\& b` becomes `a && b`, unless a bare separator shows that one shell was meant."""
    if _TAKES_SEPARATORS.search(text) or any(m["separator"] for m in _PIECE.finditer(text)):
        return text
    return _PIECE.sub(lambda m: re.sub(r"""[\\'"]""", "", m[0]) if m["escaped"] else m[0], text)


def variables(text: str) -> list[str]:
    """The variables that a shell would expand in it."""
    live = _PIECE.sub(lambda m: " " if m["literal"] else m[0], text)
    return list(dict.fromkeys(filter(None, _VARIABLE.findall(live))))
