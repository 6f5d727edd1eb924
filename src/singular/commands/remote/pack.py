"""`singular pack`: write skills to one file, for a machine with no network."""

from __future__ import annotations

import os
from collections import Counter

from singular.commands.framework.call import CWD, Action, Argument, Call, Result
from singular.commands.remote.shared import LOCK, network_for, scope_argument, scopes_for
from singular.config.project_links import require_safe_links
from singular.remote.actions.admission import listed
from singular.remote.actions.packing import Packer
from singular.remote.installed.installs import USER
from singular.system.errors import SingularError
from singular.system.files import Replacement
from singular.system.text import counted, one_line


def _pack(call: Call) -> Result:
    environment = call.context.environment
    path = environment.expand(call.args.output, os.getcwd())
    for project in {environment.project_dir, os.getcwd()}:
        require_safe_links(environment, path, project)
    if not os.path.isdir(os.path.dirname(path)) or (os.path.exists(path) and not os.path.isfile(path)):
        raise SingularError(f"cannot write {path}", "-o needs the name of a file, in a folder that exists")
    with network_for(call) as network:
        network.rechecks_stats = True
        packer = Packer(network, scopes_for(call))
        for text in call.args.references:
            packer.add_named(text)
        if not call.args.references:
            packer.add_everything_in_use(call.args.scope or (USER if call.args.lock else None))
        records = packer.writer.records
        if not records:
            next_step = "name skills, repositories or folders; with none, it packs what is pinned, installed or locked"
            raise SingularError(f"there is nothing to pack{listed(packer.skipped)}", next_step)
        with Replacement(path, mode=0o666) as file:
            sha256 = packer.writer.write(file)
    licences = Counter(
        one_line(record["license"], 60) or ("the repository's" if "licenseFile" in record else "none stated")
        for record in records
    )
    lines = [
        f"Packed {counted(len(records), 'skill')} into {path}",
        "  Licences (check that you may pass these on):" + listed([f"{n:,} {name}" for name, n in licences.items()]),
        *([f"  Left out:{listed(packer.skipped)}"] if packer.skipped else []),
        f"SHA-256: {sha256}",
    ]
    return Result("\n".join(lines), {"file": path, "sha256": sha256, "skills": records, "skipped": packer.skipped})


ACTIONS = {
    "": Action(
        _pack,
        arguments=[
            Argument("-o", "--output", metavar="FILE", required=True, help="the pack to write"),
            Argument("references", nargs="*", metavar="REF", help="a skill, owner/repo, a GitHub URL or a folder"),
            scope_argument("with no REF: only your own skills, or only the project's"),
            LOCK,
            CWD,
        ],
    )
}
