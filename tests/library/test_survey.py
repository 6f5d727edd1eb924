"""The project survey and its cache."""

import os
import sys

import pytest

from singular.config.context import Context
from singular.hosts.claude import CLAUDE
from singular.library.library import Library
from singular.library.project import stack
from singular.library.project.survey import survey_project
from singular.state.cleanup import owned_paths
from support.sandbox import write


@pytest.fixture
def context(box):
    write(box.project / "go.mod", "")
    return Context(str(box.project), in_host=True, variables=box.environment())


def test_a_library_takes_the_survey_that_it_is_given(context):
    survey = survey_project(context, reuse=False)
    assert Library(context, CLAUDE, project=survey).project is survey


@pytest.mark.skipif(sys.platform != "linux", reason="needs a folder name that is not UTF-8")
def test_a_saved_survey_is_reused_whole(box, context, monkeypatch):
    package = box.project / os.fsdecode(b"caf\xe9")
    (package / ".claude" / "skills").mkdir(parents=True)
    # A path that has only just changed would be read again.
    for path in (box.project, box.project / "go.mod"):
        os.utime(path, (1, 1))
    survey_project(context, reuse=False)
    monkeypatch.delattr(stack, "StackScan")
    reused = survey_project(context, reuse=True)
    assert (reused.stack, reused.subprojects, reused.is_searched) == (["Go"], [str(package)], True)


def test_clean_up_recognises_a_saved_survey(box, context):
    survey_project(context, reuse=False)
    assert len(owned_paths(str(box.state), "cache/projects")) == 1
