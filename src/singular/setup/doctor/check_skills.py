"""`doctor`'s check of the third-party skills that are installed, in any project, or locked in this one."""

from __future__ import annotations

import os
from collections.abc import Iterator

from singular.config.context import Context
from singular.remote.actions.admission import objections, refusal
from singular.remote.installed.installs import read_installs
from singular.remote.installed.lock_file import project_lock
from singular.setup.doctor.findings import FAIL, OK, WARN, Finding
from singular.system.errors import SingularError
from singular.system.text import counted


def check_skills(context: Context) -> Iterator[Finding]:
    installs = {install.folder: install for install in read_installs(context)}
    try:
        installs.update({install.folder: install for install in project_lock(context.environment).read()})
    except SingularError as error:
        yield Finding("skills", WARN, error.message, error.next_step)
    present = [install for install in installs.values() if os.path.isdir(install.folder)]
    refusals = [refusal(context.environment, install, found) for install in present if (found := objections(install))]
    yield from (Finding("skills", FAIL, each.message, each.next_step) for each in refusals)
    if present and not refusals:
        yield Finding("skills", OK, f"{counted(len(present), 'installed skill')} passed inspection")
