"""The only words of a prompt that may leave the machine: names of public technology that are not everyday words."""

from __future__ import annotations

MAX_WORDS_PER_PROMPT = 2

TECH_WORDS = """airflow algolia android angular ansible anthropic apollo appwrite argocd astro auth0 aws azure bazel
bicep bigquery bitbucket blazor clickhouse cloudflare cloudformation cmake cosmosdb csharp css cuda cypress databricks
datadog dbt deno devops django docker docx dotnet drizzle duckdb dynamodb elasticsearch electron elixir entra eslint
fastapi fastify ffmpeg figma firebase firestore flask flutter gcp github gitlab godot golang gradle grafana graphql
grpc haskell helm heroku htmx huggingface ios istio java javascript jenkins jest jira jupyter jwt kafka keras kotlin
kubernetes kusto langchain langgraph laravel linux llamaindex mariadb matplotlib maven mcp mongodb mysql nestjs netlify
nextjs nginx nodejs npm numpy nuxt oauth ollama openai openapi opencv opentelemetry pandas pdf php playwright pnpm
polars postgres postgresql powerbi powerpoint powershell pptx prisma prometheus protobuf pulumi puppeteer pydantic
pytest python pytorch rabbitmq rails react redis redux remotion ruby rust salesforce scala selenium sentry shadcn
sharepoint shopify sklearn snowflake sql sqlalchemy sqlite storybook stripe supabase svelte sveltekit swiftui tailwind
tanstack tauri tensorflow terraform threejs trpc turborepo twilio typescript vercel vite vitest vscode vue wasm
webassembly webgl webpack websocket wordpress xcode xlsx zod"""

_SEPARATORS = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))


def tech_words(prompt: str) -> list[str]:
    """The listed words in the prompt, in order, each once. "Vue.js" and "Vue3" are `vue`; "Next.js" is `nextjs`."""
    known = frozenset(TECH_WORDS.split())
    words = prompt[:4000].lower().replace(".js", "js").encode("utf-8", "replace").translate(_SEPARATORS).decode()
    found = []
    for word in words.split():
        unnumbered = word.rstrip("0123456789")
        found += [spelling for spelling in (word, unnumbered, unnumbered.removesuffix("js")) if spelling in known][:1]
    return list(dict.fromkeys(found))
