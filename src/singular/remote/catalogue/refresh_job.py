"""The background job that keeps the catalogue fresh, so that no prompt waits for the network."""

from __future__ import annotations

from singular.config.context import Context
from singular.remote.budget import NetworkBudget
from singular.remote.catalogue.discovery import Discovery, refresh_sources
from singular.remote.catalogue.tech_words import MAX_WORDS_PER_PROMPT, tech_words
from singular.system.files import remove_file

SOURCES_SECONDS = 90
REGISTRY_SECONDS = 150
MAX_OWN_AUDITS = 20


def run(context: Context, arguments: list[str]) -> None:
    """Each argument is a tech word to search for, or the reference of a candidate that ranked with no audit."""
    if context.settings["mode"] not in ("suggest", "auto"):
        return
    with NetworkBudget(
        context, SOURCES_SECONDS, note=lambda text: context.log("warn", "source", problem=text)
    ) as network:
        refresh_sources(network)
    words = [word for word in arguments if tech_words(word) == [word]][:MAX_WORDS_PER_PROMPT]
    with NetworkBudget(context, REGISTRY_SECONDS) as network:
        discovery = Discovery(network, REGISTRY_SECONDS)
        discovery.audit_ranked(arguments)
        found = [reference for word in words for reference in discovery.search(word, is_tech_word=True)]
        discovery.index(MAX_OWN_AUDITS, found)
        # The pause between jobs is only for one that died. After this one, the state says when the next is due.
        if discovery.record_run():
            remove_file(context.environment.cache_path("jobs", "catalogue"))
    problem = discovery.registry.problem or discovery.prefetcher.problem
    shared = [] if network.forbidden_by else words
    context.log(
        "info", "catalogue", skills=len(discovery.candidates), shared=shared, problem=problem and problem.message
    )
