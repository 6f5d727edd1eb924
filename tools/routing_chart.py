"""Draws the chart of docs/routing.md: measured results beside two baselines, on the same prompts."""

SERIES = (("Singular", "#0b6bcb"), ("BM25F + MiniLM (neural)", "#d9822b"), ("BM25F", "#8b949e"))
# The label, the suite and rate, and the two baselines, which docs/benchmark-data.md describes.
GROUPS = (
    ("Right skill shown", "150 skills, typical prompts", "typical-dev", "shown", 75, 70),
    ("Silent when no skill fits", "150 skills, typical prompts", "typical-dev", "silent", 95, 91),
    ("Right skill in the top 3", "150 skills, typical prompts", "typical-dev", "hit3", 90, 87),
    ("Right skill first", "3,784 skills, authors' prompts", "authors", "hit1", 57, 56),
    ("Right skill first", "3,784 skills, SkillsBench", "skillsbench", "hit1", 82, 80),
)
WIDTH, LEFT, TOP, BAR, GROUP, SCALE = 720, 220, 50, 15, 62, 4.5


def _text(x, y, content, attributes=""):
    return f'<text x="{x:g}" y="{y:g}"{attributes}>{content}</text>'


def _box(x, y, width, height, colour):
    return f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" fill="{colour}"/>'


def chart(results):
    height = TOP + GROUP * len(GROUPS)
    parts = ["<title>Routing quality beside two baselines, in percent</title>", _box(0, 0, WIDTH, height, "#fff")]
    x = LEFT
    for name, colour in SERIES:
        parts += [_box(x, 17, 12, 12, colour), _text(x + 18, 28, name)]
        x += 44 + 7 * len(name)
    for number, (label, setting, suite, rate, *baselines) in enumerate(GROUPS):
        top = TOP + GROUP * number
        parts += [_text(16, top + 20, label, ' font-weight="600"'), _text(16, top + 37, setting, ' fill="#59636e"')]
        for row, (value, (_, colour)) in enumerate(zip([results[suite][rate], *baselines], SERIES)):
            y = top + (BAR + 1) * row
            parts += [
                _box(LEFT, y, SCALE * value, BAR, colour),
                _text(LEFT + SCALE * value + 6, y + 12, f"{value:.0f}%"),
            ]
    style = 'font-family="system-ui, sans-serif" font-size="13" fill="#1f2328"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="0 0 {WIDTH} {height}" {style}>'
    return "\n".join([opening, *parts, "</svg>", ""])
