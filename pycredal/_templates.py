"""The templates of web pages, in which users' text stays text."""

from collections.abc import Callable
from typing import Any

import jinja2


def html_template(package: str, name: str, **filters: Callable[..., Any]) -> jinja2.Template:
    """Load a package's template. It escapes every value, and an undefined one is an error."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(filters)
    return environment.get_template(name)
