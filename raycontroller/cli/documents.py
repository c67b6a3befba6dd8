"""Cuts a file's text into its documents, and guesses at the slip behind a syntax error.

Each piece is then read by itself, so that an error in one does not hide the next. The pieces
keep every line break, so that lines can be counted through them.
"""

import json
import re

_SEPARATOR = re.compile(r"^(?=---(?:\s|$))", re.MULTILINE)
_PREAMBLE_LINE = re.compile(r"\s*(#.*)?|%.*")
_SPACE = re.compile(r"\s*")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_NOT_ASCII = re.compile(r"[^ -~]")
_SLIPS = {
    r"\{\{[- ]": "this looks like a chart's template: check the output of `helm template`",
    r"^ *\t": "indent with spaces, not tabs",
    "\N{NO-BREAK SPACE}": "replace the no-break spaces with plain ones",
    r"^```": "remove the Markdown fence",
    r"^ *//": "a comment starts with #, and JSON has none",
    r"^[ -]*\w+: [^\s'\"{\[].*: ": "put a value that holds ': ' in quotes",
}


def split(text: str) -> list[str]:
    """Of YAML or of a stream of JSON values, as kubectl takes either. Each piece is YAML."""
    return _json_documents(text) or _yaml_documents(text)


def syntax_mend(text: str, line: int) -> str:
    """The parser often notices a slip a line or two late, and never names the usual causes."""
    near = "\n".join(text.split("\n", line)[max(line - 3, 0) : line])
    causes = (mend for pattern, mend in _SLIPS.items() if re.search(pattern, near, re.MULTILINE))
    return next(causes, "look at the indentation and the quotes, here and just above")


def _yaml_documents(text: str) -> list[str]:
    # Files that were joined keep their byte order marks.
    pieces = _SEPARATOR.split(text.replace("\n\ufeff", "\n"))
    if all(map(_PREAMBLE_LINE.fullmatch, pieces[0].splitlines())):
        pieces[:2] = ["".join(pieces[:2])]  # A `%YAML` line belongs to the document after it.
    return pieces


def _json_documents(text: str) -> list[str]:
    """The values of a JSON stream, such as `jq` prints, each made fit for the YAML reader."""
    pieces, start = [], 0
    try:
        while (space := _SPACE.match(text, start)) and space.end() < len(text):
            end = json.JSONDecoder().raw_decode(text, space.end())[1]
            pieces.append(text[start:end])
            start = end
    except ValueError, RecursionError:
        return []
    return [_JSON_STRING.sub(_yaml_string, piece).replace("\t", " ") for piece in pieces]


def _yaml_string(string: re.Match[str]) -> str:
    """YAML takes no raw control character, and no character that is escaped as two halves."""
    text = json.dumps(json.loads(string[0]), ensure_ascii=False)
    return _NOT_ASCII.sub(lambda character: f"\\U{ord(character[0]):08x}", text)
