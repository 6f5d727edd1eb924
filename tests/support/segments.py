"""Index segments in memory, whose records are the skills' names."""

from singular.search.index.segment_writer import SegmentWriter


def segment_of(texts):
    writer = SegmentWriter()
    for text in texts:
        writer.add(text.name.encode(), text.name, text)
    return writer.segment()


def name_of(segment, doc):
    return segment.record(doc).decode()
