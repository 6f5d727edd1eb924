"""Fixed word lists: stop words, and programmers' abbreviations."""

from __future__ import annotations

_ENGLISH = """
a about after again all also am an and any are aren as at be because been being both but by can cannot cant could
couldn d did didn didnt do does doesn doesnt doing don dont each either for from had has have having he her here him
his how i id if im in into is isn isnt it its itself ive just let lets ll m may me might much must my no nor not now
of off ok okay on onto or other our ours out over own please pls re s same shall she should so some such t than that
thats the their them then there theres these they theyre this those to too up us ve very via w was wasn we were what
whats when where whether which while who whom whose why will with within won wont would yes yet you youre your yours
"""
# German, Spanish, French, Portuguese, Italian and Russian, less the words that mean something in English.
_OTHERS = """
aber auch auf aus bitte das dass dem den der des diese diesen dieser ein eine einen einer fur ich ist mal mir mit
nicht noch ob oder sich sie soll und von wie wir zu zum zur al como con de del el en es esa ese eso esta este esto
favor la las lo los mi para pero por que se su un una y au aux avec ce ces cette dans du est et il je le les mon ne
nous pas pour qui sur une vous da dos em essa esse nao o uma um che della di gli per questa questo в во да для же и из
или как к мне на не но о по с то что это эта этот я
"""
STOP_WORDS = frozenset(f"{_ENGLISH} {_OTHERS}".split())

SPELLED_WITH_SYMBOLS = (
    (b"C++", b"cpp "), (b"c++", b"cpp "), (b"C#", b"csharp "), (b"c#", b"csharp "), (b"F#", b"fsharp "),
    (b".NET", b" dotnet"), (b" .net", b" dotnet"), (b"A/B", b"ab"), (b"a/b", b"ab"),
    (b"Next.js", b"nextjs"), (b"next.js", b"nextjs"), (b"Three.js", b"threejs"), (b"three.js", b"threejs"),
)  # fmt: skip

# "_" joins the words of a long form. File extensions stand for their language.
_SHORT_FORMS = """
k8s=kubernetes kube=kubernetes db=database dbs=database postgresql=postgres psql=postgres pg=postgres mongo=mongodb
js=javascript jsx=react tsx=react_typescript ts=typescript py=python rb=ruby rs=rust kt=kotlin cs=csharp sh=bash
tf=terraform yml=yaml golang=go nodejs=node reactjs=react vuejs=vue sklearn=scikit_learn pr=pull_request
prs=pull_request repo=repository repos=repository config=configuration configs=configuration doc=documentation
docs=documentation env=environment envs=environment dep=dependency deps=dependency lib=library libs=library
pkg=package app=application apps=application auth=authentication authn=authentication authz=authorization
perf=performance prod=production dev=development infra=infrastructure spec=specification specs=specification
a11y=accessibility i18n=internationalization l10n=localization o11y=observability otel=opentelemetry
gha=github_actions gh=github tdd=test_driven_development ml=machine_learning msg=message dir=directory func=function
fn=function param=parameter params=parameter arg=argument args=argument var=variable vars=variable vuln=vulnerability
vulns=vulnerability stats=statistics viz=visualization img=image colour=color colours=color behaviour=behavior
analyse=analysis analyze=analysis analyzing=analysis analyzes=analysis analyzer=analysis optimise=optimize
optimisation=optimize visualise=visualize organise=organize localisation=localization licence=license
"""
_pairs = iter(_SHORT_FORMS.replace("=", " ").split())
ALIASES = dict(zip(_pairs, _pairs))
