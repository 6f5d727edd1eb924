import pytest

from singular.hooks import job_main as jobs


@pytest.mark.parametrize("name", ["", "unknown", "load", "load-", "load-../x", "index-", "tidy-key"])
def test_only_a_keyed_job_takes_a_key_and_it_needs_a_plain_one(name, tmp_path, capsys):
    assert jobs.main([name, str(tmp_path)]) == 2
    assert "not by hand" in capsys.readouterr().err
