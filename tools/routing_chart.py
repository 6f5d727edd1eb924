"""Draws the chart of docs/routing.md: the cross-validated results on real conversations, beside two baselines."""

SERIES = (("Singular", "#0b6bcb"), ("Kinds mapped by hand", "#d9822b"), ("Word overlap", "#8b949e"))
# The setting and measure, and the two baselines, which docs/benchmark-data.md describes.
GROUPS = (
    ("150 skills", "precise", 74, 23),
    ("150 skills", "reached", 56, 21),
    ("An unseen library", "precise", 72, 26),
    ("An unseen library", "reached", 52, 24),
    ("Not in English", "precise", 75, 45),
    ("Not in English", "reached", 14, 6),
)
LABELS = {"precise": "Hints that are right", "reached": "Needs that are reached"}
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
    for number, (setting, rate, *baselines) in enumerate(GROUPS):
        top = TOP + GROUP * number
        parts += [
            _text(16, top + 20, LABELS[rate], ' font-weight="600"'),
            _text(16, top + 37, setting, ' fill="#59636e"'),
        ]
        for row, (value, (_, colour)) in enumerate(zip([results[setting][rate], *baselines], SERIES)):
            y = top + (BAR + 1) * row
            parts += [
                _box(LEFT, y, SCALE * value, BAR, colour),
                _text(LEFT + SCALE * value + 6, y + 12, f"{value:.0f}%"),
            ]
    style = 'font-family="system-ui, sans-serif" font-size="13" fill="#1f2328"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="0 0 {WIDTH} {height}" {style}>'
    return "\n".join([opening, *parts, "</svg>", ""])
