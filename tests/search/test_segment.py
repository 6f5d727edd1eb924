import io

import pytest

from singular.search.index import segment_writer
from singular.search.index.segment import FORMAT, DamagedIndexError, Segment
from singular.search.index.segment_writer import SegmentWriter, SkillText
from singular.search.rank.ranking import rank


def written(meta=b"meta"):
    writer = SegmentWriter()
    writer.add(b"first", "tide", SkillText("tide-table", "Computes tide tables"))
    writer.add(b"", "hidden", None)
    writer.add(b"third", "tide", SkillText("kiln", "Fires pottery"))
    stream = io.BytesIO()
    writer.write(stream, meta)
    return stream.getvalue()


def everything(data):
    segment = Segment(io.BytesIO(data))
    matches = rank("tide table kiln", [segment], Segment.record).matches
    return segment.meta, segment.records(), segment.keyed("tide"), [(match.item, match.score) for match in matches]


def test_what_was_added_is_read_back():
    segment = Segment(io.BytesIO(written()))
    segment.verify()
    assert (segment.count, segment.meta) == (3, b"meta")
    assert segment.records() == [segment.record(doc) for doc in range(3)] == [b"first", b"", b"third"]
    assert [segment.keyed(key) for key in ("tide", "hidden", "kiln", "", "\udc80")] == [[0, 2], [1], [], [], []]


def test_an_empty_segment_works():
    segment = SegmentWriter().segment()
    segment.verify()
    assert (segment.records(), segment.keyed("a"), rank("tide", [segment], Segment.record).matches) == ([], [], [])


def test_a_key_keeps_all_of_its_docs_however_many():
    writer = SegmentWriter()
    for _ in range(1500):
        writer.add(b"", "same\udc80", None)
    assert writer.segment().keyed("same\udc80") == list(range(1500))


def test_equal_input_gives_equal_bytes():
    assert written() == written()


def test_every_truncation_is_noticed_on_opening():
    data = written()
    for length in range(len(data)):
        with pytest.raises(DamagedIndexError):
            Segment(io.BytesIO(data[:length]))


def test_a_garbled_byte_never_gives_a_wrong_result():
    data = written()
    expected = everything(data)
    for offset in range(len(data)):
        garbled = data[:offset] + bytes([data[offset] ^ 1 << offset % 8]) + data[offset + 1 :]
        with pytest.raises(DamagedIndexError):
            Segment(io.BytesIO(garbled)).verify()
        try:
            assert everything(garbled) == expected
        except DamagedIndexError:
            pass


def test_zeroed_bytes_are_noticed():
    data = written()
    with pytest.raises(DamagedIndexError):
        Segment(io.BytesIO(data[:24] + bytes(len(data) - 24)))


def test_another_format_is_refused(monkeypatch):
    monkeypatch.setattr(segment_writer, "FORMAT", FORMAT + 1)
    with pytest.raises(DamagedIndexError, match="format"):
        Segment(io.BytesIO(written()))
