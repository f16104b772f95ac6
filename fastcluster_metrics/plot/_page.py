"""A page of HTML in one file, with no script and no link."""

import base64
import io
from html import escape
from typing import cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure

_DOTS_PER_INCH, _PIXELS_PER_INCH = 160, 90
_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; background: white;
  max-width: 84rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; }
h2 { font-size: 1.2rem; margin-top: 2.2rem; }
div { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin-bottom: .6rem; }
th, td { padding: .2rem .5rem; text-align: right; border-bottom: 1px solid #e3e3e3; }
th:first-child, th[scope], tbody th, .words th, .words td { text-align: left; }
thead th { border-bottom: 2px solid #999; }
tbody th { font-weight: normal; }
tbody tr:hover { background: #f1f6fb; }
p { margin: .25rem 0; overflow-wrap: anywhere; }
img { display: block; max-width: 100%; margin: 1.2rem 0; }
</style>
"""


def page(title: str, sections: dict[str, str]) -> str:
    """`sections` has the HTML below each heading. The result is ASCII, so any encoding suits it."""
    parts = [f"<h2>{escape(heading)}</h2>\n{html}\n" for heading, html in sections.items() if html]
    top = f"<title>{escape(title)}</title>\n<h1>{escape(title)}</h1>\n"
    text = f"{_HEAD}{top}{''.join(parts)}</html>\n"
    return text.encode("ascii", "xmlcharrefreplace").decode()


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def as_words(html: str) -> str:
    """For a table of text, which reads from the left."""
    return f'<div class="words">{html}</div>'


def picture(ax: Axes, description: str) -> str:
    """The figure is closed."""
    from matplotlib import pyplot

    figure, png = cast(Figure, ax.figure), io.BytesIO()
    figure.savefig(png, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": None})
    width = round(figure.get_figwidth() * _PIXELS_PER_INCH)
    pyplot.close(figure)
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<img width="{width}" alt="{escape(description)}" src="{source}">'
