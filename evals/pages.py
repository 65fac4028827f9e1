"""Self-contained HTML pages. A page's template extends `base.html.jinja`."""

from pathlib import Path
from typing import Any

import jinja2

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_page(template: str, **values: Any) -> str:
    """All values are escaped, but for the SVG of `plots`. The base template needs a `title`."""
    return TEMPLATES.get_template(template).render(values)
