"""A self-contained HTML page, beside its figures. A template extends `base.html.jinja`."""

import json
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


def write_page(
    folder: Path, name: str, figures: object, template: str, **values: Any
) -> tuple[Path, Path]:
    """Write NAME.json and NAME.html, and return their paths.

    All values are escaped, but for the SVG of `plots`. The base template needs a `title`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    data, page = folder / f"{name}.json", folder / f"{name}.html"
    data.write_text(json.dumps(figures, ensure_ascii=False, allow_nan=False), encoding="utf-8")
    page.write_text(TEMPLATES.get_template(template).render(values), encoding="utf-8")
    return data, page
