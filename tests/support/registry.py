"""A stand-in for skills.sh, with the ways in which the real one is known to misbehave."""

import json
import threading
import time
from urllib.parse import parse_qs, unquote, urlsplit

from support.loopback import LoopbackServer

_RISKS = {"pass": "safe", "warn": "medium", "fail": "critical"}
_PAGE = b"<!doctype html><title>skills.sh</title>"


def _json(status, value, headers=None):
    return status, {"Content-Type": "application/json", **(headers or {})}, json.dumps(value).encode()


class Registry(LoopbackServer):
    """The registry's search route and its two audit routes.

    `faults` maps "search", "audit" or "tele" to a status or "html". `redirects` sends every request on by 308.
    """

    def __init__(self, tls=None):
        super().__init__(tls)
        self.rows, self.audits, self.tele, self.faults = [], {}, {}, {}
        self.delay, self.redirects, self.retry_after, self.most_at_once = 0, False, None, 0
        self._at_once, self._counting = 0, threading.Lock()

    def list(self, reference, installs=5000, audit="pass", tele=""):
        """List a skill. `tele` is the second audit route's verdict, where it differs; None means never audited."""
        source, _, skill = reference.partition("@")
        self.rows.insert(0, {"id": f"{source}/{skill}", "source": source, "skillId": skill, "name": skill})
        self.rows[0]["installs"] = installs
        self.audits[f"{source}/{skill}"], self.tele[f"{source}/{skill}"] = audit, audit if tele == "" else tele

    def queries(self):
        """What was searched for, apart from the owners' listings."""
        asked = [parse_qs(urlsplit(path).query) for path in self.requests if path.startswith("/api/search")]
        return [query["q"][0] for query in asked if query["q"] != ["skill"]]

    def answer(self, request):
        with self._counting:
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        time.sleep(self.delay)
        with self._counting:
            self._at_once -= 1
        if self.redirects and not request.path.startswith("/www/"):
            return 308, {"Location": f"{self.url}/www{request.path}"}, b""
        url = urlsplit(request.path.removeprefix("/www"))
        path, query = unquote(url.path), {key: values[0] for key, values in parse_qs(url.query).items()}
        route = {"/api/search": "search", "/tele/audit": "tele"}.get(path, "audit" if "/v1/" in path else "")
        fault = self.faults.get(route)
        if fault == "html" or not route:
            return 200, {"Content-Type": "text/html"}, _PAGE
        if fault:
            waiting = {"Retry-After": self.retry_after} if self.retry_after else {}
            return _json(fault, {"error": "refused", "message": "No."}, waiting)
        return getattr(self, f"_{route}")(path, query)

    def _search(self, path, query):
        words, owner = query.get("q", "").lower().split(), query.get("owner")
        if len(query.get("q", "")) < 2:
            return _json(400, {"error": "Query must be at least 2 characters"})
        rows = [row for row in self.rows if any(word in row["id"].lower() for word in words)]
        rows = [row for row in rows if not owner or row["source"].lower().startswith(f"{owner}/")]
        rows = rows[: min(int(query.get("limit", 100)), 200)]
        return _json(200, {"query": query["q"], "searchType": "fuzzy", "count": len(rows), "skills": rows})

    def _audit(self, path, query):
        skill = path.removeprefix("/api/v1/skills/audit/")
        if skill.count("/") > 2:
            return _json(400, {"error": "bad_request", "message": "Too many segments."})
        if not self.audits.get(skill):
            return _json(404, {"error": "not_found", "message": "Never audited."})
        audits = [{"provider": "One", "status": "pass", "riskLevel": "SAFE"}, {"status": self.audits[skill]}]
        return _json(200, {"id": skill, "audits": audits})

    def _tele(self, path, query):
        verdicts = {name: self.tele.get(f"{query['source']}/{name}") for name in query["skills"].split(",")}
        return _json(200, {name: {"ath": {"risk": _RISKS[one]}} if one else {} for name, one in verdicts.items()})
