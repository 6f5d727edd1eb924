import pytest

from support.fake_claude import FakeClaude


@pytest.fixture
def claude(box):
    return FakeClaude(box)


@pytest.fixture
def installed(box, claude):
    """The payload's folder, after `singular install`."""
    box.run("install")
    claude.calls()
    return box.state / "plugin"
