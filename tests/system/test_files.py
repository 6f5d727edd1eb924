import pytest

from singular.system.files import write_atomically


@pytest.mark.parametrize("name", ["a" * 255, "窑" * 85, "😀" * 63], ids=["ascii", "chinese", "emoji"])
def test_any_name_that_the_file_system_holds_can_be_written(tmp_path, name):
    write_atomically(str(tmp_path / name), b"whole")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [(name, b"whole")]
