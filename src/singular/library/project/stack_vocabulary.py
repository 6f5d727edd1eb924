"""The only words that a stack line can hold, and the files and dependencies that stand for them."""

from __future__ import annotations


def _by_key(labels: str) -> dict[str, str]:
    """Read "Label = key key; Label = key" as key to label."""
    entries = (entry.partition("=") for entry in labels.split(";"))
    return {key: label.strip() for label, _, keys in entries for key in keys.split()}


LANGUAGES = {"JavaScript", "TypeScript", "Python", "Go", "Rust", "Java", "Kotlin", "Scala", "C#", "F#", "Ruby", "PHP"}
LANGUAGES |= {"Swift", "Dart", "Elixir"}

_MARKERS = _by_key("""
    TypeScript = tsconfig.json tsconfig.base.json; Deno = deno.json deno.jsonc deno.lock; npm = package-lock.json;
    pnpm = pnpm-lock.yaml; Yarn = yarn.lock; Bun = bun.lock bun.lockb; uv = uv.lock; Poetry = poetry.lock;
    PDM = pdm.lock; Pipenv = pipfile.lock; Django = manage.py; Rust = cargo.lock; Go = go.sum; Ruby = gemfile.lock;
    PHP = composer.lock; Dart = pubspec.lock; Swift = package.resolved; CocoaPods = podfile; CMake = cmakelists.txt;
    Gradle = gradlew settings.gradle settings.gradle.kts; Maven = mvnw; Android = androidmanifest.xml;
    .NET = global.json directory.build.props; monorepo = pnpm-workspace.yaml lerna.json go.work rush.json;
    Turborepo = turbo.json; Nx = nx.json; Bazel = module.bazel workspace.bazel; Docker = dockerfile containerfile;
    Docker Compose = docker-compose.yml docker-compose.yaml compose.yml compose.yaml; Helm = chart.yaml;
    Kubernetes = kustomization.yaml kustomization.yml skaffold.yaml k8s; Terraform = .terraform.lock.hcl;
    Pulumi = pulumi.yaml; Ansible = ansible.cfg; AWS CDK = cdk.json; Serverless Framework = serverless.yml;
    Cloudflare Workers = wrangler.toml wrangler.json wrangler.jsonc; Vercel = vercel.json; Netlify = netlify.toml;
    Nix = flake.nix; GitLab CI = .gitlab-ci.yml; dbt = dbt_project.yml""")
_MARKER_ENDINGS = _by_key("""
    .NET = .sln .slnx; Terraform = .tf; Bicep = .bicep; Xcode = .xcodeproj; Swift = .swift; Docker = .dockerfile""")

# What a source file shows to be in use. It never enters the stack line, since a few stray scripts are no stack.
SOURCE_ENDINGS = _by_key("""
    Python = .py .ipynb; JavaScript = .js .mjs .cjs; TypeScript = .ts; React = .jsx .tsx; Vue = .vue; Svelte = .svelte;
    Go = .go; Rust = .rs; Java = .java; Kotlin = .kt; Scala = .scala; C# = .cs; C = .c; C++ = .cpp .cc .hpp; Ruby = .rb;
    PHP = .php; Dart = .dart; Elixir = .ex; Lua = .lua; R = .r; Zig = .zig; Haskell = .hs; Julia = .jl; Perl = .pl;
    Bash = .sh; PowerShell = .ps1; SQL = .sql; Solidity = .sol; Godot = .gd; Unity = .unity; LaTeX = .tex;
    HTML = .html; CSS = .css; GraphQL = .graphql; Prisma = .prisma; Protobuf = .proto; CUDA = .cu""")
# Any project may hold such files, so alone they do not make it a known one.
INCIDENTAL = {"Bash", "PowerShell", "SQL", "HTML", "CSS", "LaTeX", "Perl"}
# Files that are named after the tool that they configure.
CONFIG_ENDINGS = (".conf", ".toml", ".yml", ".yaml", ".ini", ".config.js", ".config.mjs", ".config.ts")
# What a project also has, if it has this label or package.
IMPLIED = {
    "TypeScript": "JavaScript, Node", "JavaScript": "Node", "Next.js": "React, Vercel", "React Native": "iOS, Android",
    "Nuxt": "Vue", "SvelteKit": "Svelte", "Swift": "SwiftUI, iOS, Xcode", "C#": ".NET", "Supabase": "PostgreSQL, SQL",
    "PostgreSQL": "SQL", "MySQL": "SQL", "Docker Compose": "Docker", "Helm": "Kubernetes",
    "anthropic": "Claude", "anthropic-ai": "Claude", "modelcontextprotocol": "MCP", "fastmcp": "MCP",
    "google-genai": "Gemini", "kubectl": "Kubernetes", "sklearn": "scikit-learn", "transformers": "HuggingFace",
}  # fmt: skip

_PYTHON_MANIFESTS = ("pyproject.toml", "requirements.txt", "setup.py", "setup.cfg", "pipfile", "environment.yml")

# (start, end, usual name): a file whose name has that start and end counts as the usual file.
VARIANTS = (
    ("requirements", ".txt", "requirements.txt"),
    ("dockerfile.", "", "dockerfile"),
    (("docker-compose.", "compose."), (".yml", ".yaml"), "compose.yml"),
)

# Lower-case file name or ending: its label, and the ecosystem whose dependencies it lists, if any.
BY_FILE = {
    **{name: (label, "") for name, label in _MARKERS.items()},
    **dict.fromkeys(_PYTHON_MANIFESTS, ("Python", "python")),
    "package.json": ("JavaScript", "javascript"),
    "go.mod": ("Go", "go"),
    "cargo.toml": ("Rust", "rust"),
    "pom.xml": ("Java", "jvm"),
    "build.gradle": ("Java", "jvm"),
    "build.gradle.kts": ("Gradle", "jvm"),
    "build.sbt": ("Scala", "jvm"),
    "gemfile": ("Ruby", "ruby"),
    "composer.json": ("PHP", "php"),
    "package.swift": ("Swift", "swift"),
    "pubspec.yaml": ("Dart", "dart"),
    "mix.exs": ("Elixir", "elixir"),
}
BY_ENDING = {
    **{ending: (label, "") for ending, label in _MARKER_ENDINGS.items()},
    ".csproj": ("C#", "dotnet"),
    ".fsproj": ("F#", "dotnet"),
    ".gemspec": ("Ruby", "ruby"),
}

# A key that ends in `/` is a whole scope of packages.
DEPENDENCIES = {
    "javascript": _by_key("""
        TypeScript = typescript; Next.js = next; React = react; React Native = react-native; Expo = expo; Vue = vue;
        Nuxt = nuxt; Svelte = svelte; SvelteKit = @sveltejs/kit; Angular = @angular/core; Astro = astro;
        Solid = solid-js; Remix = @remix-run/; Electron = electron; Tauri = @tauri-apps/; Express = express;
        Fastify = fastify; NestJS = @nestjs/; Hono = hono; tRPC = @trpc/; GraphQL = graphql; Tailwind = tailwindcss;
        Prisma = prisma @prisma/; Drizzle = drizzle-orm; PostgreSQL = pg postgres; MySQL = mysql2;
        MongoDB = mongodb mongoose; Redis = redis ioredis; Supabase = @supabase/; Firebase = firebase firebase-admin;
        Stripe = stripe @stripe/; Vite = vite; Vitest = vitest; Jest = jest; Playwright = playwright @playwright/;
        Cypress = cypress; Storybook = storybook; monorepo = [workspaces]"""),
    "python": _by_key("""
        Django = django; FastAPI = fastapi; Flask = flask; Streamlit = streamlit; SQLAlchemy = sqlalchemy;
        Pydantic = pydantic; Celery = celery; PostgreSQL = psycopg psycopg2 psycopg2-binary asyncpg; Redis = redis;
        MongoDB = pymongo; pandas = pandas; Polars = polars; NumPy = numpy; scikit-learn = scikit-learn;
        PyTorch = torch; TensorFlow = tensorflow; JAX = jax; Transformers = transformers; LangChain = langchain;
        Airflow = apache-airflow; Spark = pyspark; AWS = boto3; Stripe = stripe; Playwright = playwright;
        pytest = pytest; monorepo = [tool.uv.workspace]"""),
    "go": _by_key("""
        Gin = gin-gonic; Echo = labstack; Fiber = gofiber; chi = go-chi; gRPC = grpc; GORM = gorm.io; Cobra = cobra;
        PostgreSQL = pgx; Redis = go-redis; Kubernetes = k8s.io"""),
    "rust": _by_key("""
        Tokio = tokio; Axum = axum; Actix = actix-web; Rocket = rocket; Tauri = tauri; Bevy = bevy; SQLx = sqlx;
        Diesel = diesel; WebAssembly = wasm-bindgen; monorepo = [workspace]"""),
    "jvm": _by_key("""
        Kotlin = kotlin org.jetbrains.kotlin org.jetbrains.kotlin.jvm org.jetbrains.kotlin.android; Java = java;
        Spring Boot = org.springframework.boot; Quarkus = io.quarkus; Micronaut = io.micronaut; Ktor = io.ktor;
        Android = com.android.application com.android.library; Hibernate = org.hibernate org.hibernate.orm;
        Spark = org.apache.spark; Kafka = org.apache.kafka; PostgreSQL = org.postgresql;
        JUnit = junit org.junit.jupiter; Maven = modelversion"""),
    "dotnet": _by_key("""
        .NET = project; ASP.NET Core = microsoft.net.sdk.web; Blazor = microsoft.net.sdk.blazorwebassembly;
        MAUI = usemaui; WPF = usewpf; xUnit = xunit; NUnit = nunit;
        Entity Framework = microsoft.entityframeworkcore microsoft.entityframeworkcore.sqlserver
        microsoft.entityframeworkcore.design"""),
    "ruby": _by_key("""
        Rails = rails; Sinatra = sinatra; Jekyll = jekyll; Sidekiq = sidekiq; PostgreSQL = pg; RSpec = rspec"""),
    "php": _by_key("""
        Laravel = laravel/framework; Symfony = symfony/framework-bundle; Drupal = drupal/; WordPress = roots/wordpress;
        PHPUnit = phpunit/phpunit; Pest = pestphp/pest"""),
    "swift": _by_key("Vapor = vapor; iOS = .ios; macOS = .macos"),
    "dart": _by_key("Flutter = flutter; Riverpod = riverpod flutter_riverpod; Firebase = firebase_core"),
    "elixir": _by_key("Phoenix = phoenix; Ecto = ecto ecto_sql"),
}
