import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raycontroller.api import yaml, yaml_writer

seeded = settings(derandomize=True, deadline=None, database=None)

# Each as `kubectl create --dry-run=client -o json` reads it.
SCALARS = {
    "yes": True,
    "Off": False,
    "n": False,
    "yEs": "yEs",
    "'true'": "true",
    "~": None,
    "017": 15,
    "0o17": 15,
    "0x1f": 31,
    "0b11": 3,
    "089": 89,
    "1_000": 1000,
    "1e3": 1000,
    "2.0": 2,
    "2.50": 2.5,
    "-.5": -0.5,
    "2.5.0": "2.5.0",
    "1:30": "1:30",
    "2027-01-02": "2027-01-02",
    "2027-01-02T03:04:05Z": "2027-01-02T03:04:05Z",
    "=": "=",
    "1e999": "1e999",
    "!!str 1": "1",
    "!!int '1'": 1,
}


@pytest.mark.parametrize(("text", "value"), SCALARS.items())
def test_scalars_are_those_of_kubernetes(text, value):
    [loaded] = yaml.load(f"- {text}")
    assert (loaded, type(loaded)) == (value, type(value))


def test_keys_become_strings():
    assert yaml.load("{1: a, on: b, 2.5: c}") == {"1": "a", "true": "b", "2.5": "c"}


def test_a_python_tag_builds_nothing():
    assert yaml.load("!!python/object/apply:len [[1]]") == [[1]]


def test_merges_take_the_first_source_and_yield_to_later_keys():
    text = "a: &a {p: 1, q: 1}\nb: &b {p: 2, r: 2}\nc: {<<: [*a, *b], q: 3}"
    assert yaml.load(text)["c"] == {"p": 1, "q": 3, "r": 2}


def test_lines_and_repeated_keys_are_recorded():
    [document] = yaml.documents("# note\na:\n  - b: 1\n    b: 2\n")
    assert document.value == {"a": [{"b": 2}]}
    assert document.repeated_keys == [("a", 0, "b")]
    assert [document.line_of(path) for path in [("a",), ("a", 0, "b"), ("a", 0, "c")]] == [2, 4, 3]


def chain(link, length):
    return "a0: &a0 x\n" + "".join(
        f"a{n + 1}: &a{n + 1} {link.replace('*', f'*a{n}')}\n" for n in range(length)
    )


REFUSED = {
    "longer than the limit": "#" * (yaml.MAX_SIZE + 1),
    "line 1: it nests deeper": "[" * 100 + "]" * 100,
    "nest": "[" * 100_000,
    "line 65: it nests deeper": chain("[*]", 100),
    "expands beyond": chain("[*, *, *, *, *, *, *, *, *]", 30),
    "line 2: it expands beyond": f"a: &a {'x' * 500_000}\nb: [{'*a, ' * 100}]",
    "no anchor": "a: &a [*a]",
    "a key must be": "[1]: a",
    "takes a mapping": "<<: 1",
    "JSON has no .inf": "a: .inf",
    "does not allow": "a: \0",
    "only one document": "a: 1\n---\nb: 2",
    "a mapping of keys": "- a",
    "line 2: ": "a: 1\n b: 2",
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_has_no_json_form_or_is_beyond_a_limit_is_refused(message):
    with pytest.raises(yaml.YamlError, match=message):
        yaml.load_mapping(REFUSED[message])


def test_an_error_does_not_quote_the_text():
    with pytest.raises(yaml.YamlError) as raised:
        yaml.load('password: "hunter2')
    assert "hunter2" not in str(raised.value)


texts = st.text(st.characters(max_codepoint=0xD7FF), max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(-1e300, 1e300) | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=12,
)


@seeded
@given(values)
def test_json_is_read_as_itself(value):
    assert yaml.load(json.dumps(value)) == value


@seeded
@given(values | st.just([*SCALARS, ".inf", "1e-4", "y", {"<<": "<<", "n": " a\nb"}]))
def test_what_is_written_is_read_back_the_same(value):
    assert yaml.load(yaml_writer.document(value, allow_unicode=True)) == value


TOKENS = [*"[]{}:,-?|>'\"#\n\t\ud800", "  ", ": ", "- ", "&a ", "*a ", "<<", "! ", "!!int ", "---"]


@settings(seeded, max_examples=500)
@given(st.lists(st.sampled_from([*TOKENS, *SCALARS]), max_size=12).map("".join))
def test_any_text_gives_json_or_a_clear_error(text):
    try:
        value = yaml.load(text)
    except yaml.YamlError:
        return
    assert json.loads(json.dumps(value, allow_nan=False)) == value
