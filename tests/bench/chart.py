"""Draws figures as bars, in SVG. Each has its own scale, from zero."""

from html import escape

from results import OURS, Figure, rounded

_COLUMN_WIDTH = 470
_LABEL_WIDTH = 170
_LONGEST_BAR = 190
_LINE = 20


def _panel(figure: Figure, left: int, top: int) -> list[str]:
    parts = [f'<text x="{left}" y="{top}" font-weight="bold">{escape(figure.title)}</text>']
    names = sorted(figure.samples, key=figure.median)
    largest = figure.median(names[-1]) or 1
    for row, name in enumerate(names, 1):
        y = top + row * _LINE
        x = left + _LABEL_WIDTH
        width = max(1, round(figure.median(name) / largest * _LONGEST_BAR))
        colour = "#1a7f5a" if name == OURS else "#a5adb8"
        value = escape(f"{rounded(figure.median(name))} {figure.unit}")
        parts += [
            f'<text x="{x - 8}" y="{y}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{x}" y="{y - 12}" width="{width}" height="15" fill="{colour}"/>',
            f'<text x="{x + width + 6}" y="{y}">{value}</text>',
        ]
    return parts


def draw(figures: list[Figure]) -> str:
    parts = ['<text x="16" y="24" fill="#59636e">Medians. Shorter is better.</text>']
    top = 56
    for first in range(0, len(figures), 2):
        pair = figures[first:first + 2]
        for column, figure in enumerate(pair):
            parts += _panel(figure, 16 + column * _COLUMN_WIDTH, top)
        top += (max(len(figure.samples) for figure in pair) + 2) * _LINE
    size = f'width="{2 * _COLUMN_WIDTH + 16}" height="{top - _LINE}"'
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
        f'<rect {size} fill="#fff"/>',
        *parts,
        "</svg>\n",
    ])
