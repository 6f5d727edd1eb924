"""`singular version-policy`: which version of a bundle wins when a folder holds several."""

from __future__ import annotations

from singular.commands.framework.call import Action, Argument, Call, Result, columns
from singular.commands.framework.clearing import clearing
from singular.config.editing import editing_config
from singular.config.settings_checks import is_version_choice
from singular.system.errors import SingularError, UsageError


def _list(call: Call) -> Result:
    policy = call.context.settings["versionPolicy"]
    rows = [(bundle, value, "latest" if value == "latest" else "exact") for bundle, value in policy.items()]
    text = columns(rows, ("BUNDLE", "VERSION", "KIND")) if rows else "No policy: each bundle's highest version wins."
    return Result(text, {"versionPolicy": policy})


def _set(call: Call) -> Result:
    bundle, version = call.args.bundle.strip(), call.args.version.strip().lower()
    if not bundle:
        raise UsageError("the bundle must not be blank")
    if not is_version_choice(version):
        raise UsageError(f'"{version}" is not a version', "give `latest`, or three numbers such as 2.4.4")
    with editing_config(call.context) as config:
        config["versionPolicy"] |= {bundle: version}
    return Result(f"{bundle}: {version}", {"versionPolicy": call.context.settings["versionPolicy"]})


def _remove(call: Call) -> Result:
    bundles = list(dict.fromkeys(map(str.strip, call.args.bundles)))
    with editing_config(call.context) as config:
        policy = config["versionPolicy"]
        removed = [bundle for bundle in bundles if policy.pop(bundle, None)]
        if not removed:
            raise SingularError(f"no policy for {', '.join(bundles)}", "see `singular version-policy list`")
        config["versionPolicy"] = policy
    rows = [("Removed" if bundle in removed else "Not there:", bundle) for bundle in bundles]
    return Result(columns(rows), {"versionPolicy": policy, "removed": removed})


_SET_ARGUMENTS = [
    Argument("bundle", metavar="BUNDLE", help="the name of the folder that holds the version folders"),
    Argument("version", metavar="VERSION", help="`latest` or x.y.z"),
]
ACTIONS = {
    "list": Action(_list, "show the preferred versions"),
    "set": Action(_set, "prefer one version of a bundle, or its highest", _SET_ARGUMENTS),
    "remove": Action(_remove, "remove the policy of these bundles", [Argument("bundles", nargs="+", metavar="BUNDLE")]),
    "clear": clearing("versionPolicy", "version policy", "version policies"),
}
