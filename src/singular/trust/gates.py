"""The user's policy on who may supply skills. The prompt hook imports this, so it imports nothing."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from singular.config.settings import Settings

    # The gate's name, and the reason in words.
    Rejection = tuple[str, str]

_URL_STARTS = ("https://", "http://", "www.", "github.com/", "skills.sh/")


def _entry(text: str) -> tuple[str, str, str]:
    """Parse an allowlist or blockedRefs entry into owner, repository and skill. A commit is ignored."""
    text = text.strip().lower().lstrip("@").partition("?")[0]
    for start in _URL_STARTS:
        text = text.removeprefix(start)
    path, _, skill = text.partition("@")
    owner, repo, *rest = [*path.partition("#")[0].removesuffix("/skill.md").rstrip("/").split("/"), ""]
    return owner, repo.removesuffix(".git"), skill or (rest[-2] if len(rest) > 1 else "")


def entry_fault(text: str, *, for_allowlist: bool) -> str:
    """Why an allowlist or blockedRefs entry would match nothing, or ""."""
    owner, repo, skill = _entry(text)
    are_names = [_is_name(owner, "-"), _is_name(repo or "a", "-._") or (repo == "*" and not for_allowlist)]
    if all(are_names) and not (for_allowlist and skill):
        return ""
    return "write an owner, or owner/repo" + ("" if for_allowlist else ", or owner/repo@skill")


def _is_name(text: str, marks: str) -> bool:
    return text.isascii() and "".join([character for character in text if character not in marks]).isalnum()


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


class Gates:
    """The configured gates. Each check returns a Rejection or None. Repositories are `owner/repo` in lower case."""

    def __init__(self, settings: Settings) -> None:
        self._allowed = [_entry(text) for text in settings["allowlist"]]
        self._blocked = [(text, *_entry(text)) for text in settings["blockedRefs"]]
        self._floor: int = settings["installFloor"]
        self._require_audit: bool = settings["requireAuditPass"]

    @property
    def owners(self) -> list[str]:
        return list(dict.fromkeys(owner for owner, _, skill in self._allowed if not skill))

    def blocked(self, repository: str, names: Iterable[str] = ()) -> Rejection | None:
        """Check blockedRefs against all of a skill's `names`, so that no other spelling gets past."""
        # A lock or pack may say owner/repo.git. Git serves that as owner/repo, whose block or audit would be missed.
        if repository.endswith(".git"):
            return "grammar", "its repository's name ends in .git, which is another name for the one without"
        for text, owner, repo, skill in self._blocked:
            covers = repository == f"{owner}/{repo}" if repo not in ("", "*") else repository.startswith(f"{owner}/")
            if covers and (skill in ("", "*") or _letters(skill) in map(_letters, names)):
                return "blocked", f'blocked by "{text}" in blockedRefs'
        return None

    def allowlist(self, repository: str) -> Rejection | None:
        owner, _, repo = repository.partition("/")
        if (owner, "", "") in self._allowed or (owner, repo, "") in self._allowed:
            return None
        return "allowlist", f"owner {owner} is not allowlisted"

    def registry_stats(self, installs: int | None, audit: str) -> Rejection | None:
        """Check the install count and the audit. Unknown values pass."""
        if installs is not None and installs < self._floor:
            return "floor", f"{installs:,} installs is below the install floor of {self._floor:,}"
        if audit == "fail" and self._require_audit:
            return "audit", "it failed a security audit"
        return None

    def check(
        self, repository: str, names: Iterable[str], source: str, installs: int | None = None, audit: str = "unknown"
    ) -> Rejection | None:
        """Check every gate. A registered `source` is exempt from the allowlist and the install floor."""
        return (
            self.blocked(repository, names)
            or (None if source else self.allowlist(repository))
            or self.registry_stats(None if source else installs, audit)
        )
