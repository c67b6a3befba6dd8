"""The record of a cluster's Serve configs, through any sequence of sendings."""

import random
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from raycontroller.service.config import ServeConfig
from raycontroller.service.record import Record
from unit.service.stage import config

ANNOTATIONS_BYTES = 256 * 1024
SMALL = [ServeConfig.of(config(f"small{n}:app")) for n in range(3)]
LARGE = [
    ServeConfig.of(config("large:app", x=random.Random(n).randbytes(64_000).hex()))
    for n in range(3)
]


def sendings(configs):
    fates = st.sampled_from(["unheard", "refused", "accepted", "running"])
    return st.lists(st.tuples(st.sampled_from(configs), fates), max_size=6)


def after(record, sent, fate):
    record = record.before_sending(sent)
    if fate in ("accepted", "running"):
        return replace(
            record.having_accepted(sent), good=sent if fate == "running" else record.good
        )
    return replace(record, refused=True) if fate == "refused" else record


@given(sendings(SMALL + LARGE))
def test_it_fits_in_annotations_and_is_read_back_whole(history):
    record = Record()
    for sent, fate in history:
        record = after(record, sent, fate)
        stored = {key: value for key, value in record.annotations().items() if value}
        assert sum(len(key + value) for key, value in stored.items()) < ANNOTATIONS_BYTES
        assert Record.read(stored) == record


@given(sendings(SMALL))
def test_the_last_accepted_config_is_kept_unless_the_good_one_was_sent_since(history):
    record, expected = Record(), None
    for sent, fate in history:
        record = after(record, sent, fate)
        if fate in ("accepted", "running") or sent == record.good:
            expected = sent
        assert record.taken == expected
