from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raycontroller.kube.resources import POD
from raycontroller.kube.selectors import Selector
from unit.sim.documents import matcher

quick = settings(derandomize=True, max_examples=200, deadline=None)
keys, values = st.sampled_from(["a", "x.io/b"]), st.sampled_from(["1", "two", "3.x"])


@quick
@given(st.text(min_size=1) | st.sampled_from(["..", ".", "a/../b", "a?watch=1", "a#b"]))
def test_any_name_is_one_segment_of_a_path(name):
    *base, last = POD.path("ns", name).split("/")
    assert base == ["", "api", "v1", "namespaces", "ns", "pods"]
    assert unquote(last) == name
    assert last not in (".", "..")
    assert not set(last) & set("?# ")


@quick
@given(
    st.dictionaries(keys, st.lists(values, max_size=2).map(tuple), min_size=1),
    st.dictionaries(keys, values),
)
def test_a_selector_means_the_same_to_the_cache_and_to_the_server(wanted, labels):
    selector = Selector.of(wanted)
    assert selector.matches(labels) == matcher(str(selector))({"metadata": {"labels": labels}})


def test_a_selector_cannot_be_empty():
    with pytest.raises(ValueError, match="at least one"):
        Selector.of({})


@pytest.mark.parametrize("value", ["a,b=c", "a) ", "a\n", "a b", "!a", "x" * 64])
def test_text_that_is_no_label_never_reaches_a_selector(value):
    with pytest.raises(ValueError, match="not a valid label"):
        str(Selector.of({"key": value}))
