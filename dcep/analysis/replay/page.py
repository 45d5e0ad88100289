"""One HTML file, with its script, styles and data inside."""

import base64
import hashlib
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from dcep.analysis.replay.encoding import packed
from dcep.analysis.replay.replay import Replay

# They share one scope, in this order.
SCRIPTS = (
    *("dom", "spans", "data", "scene", "look", "pen", "camera"),
    *("traffic", "map", "tree", "timeline", "misses", "panel", "legend", "controls", "main"),
)
_NOTHING_ELSE = "default-src 'none'; base-uri 'none'; form-action 'none'"


def _asset(name: str) -> str:
    return (files("dcep.analysis.replay") / "assets" / name).read_text(encoding="utf-8")


def _allowed(source: str) -> str:
    """As a Content-Security-Policy names it: nothing else is then run or applied."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def page(replay: Replay) -> str:
    script, style = "\n".join(_asset(f"{name}.js") for name in SCRIPTS), _asset("page.css")
    policy = f"{_NOTHING_ELSE}; script-src {_allowed(script)}; style-src {_allowed(style)}"
    loader = PackageLoader("dcep.analysis.replay", "assets")
    template = Environment(loader=loader, autoescape=True, undefined=StrictUndefined).get_template(
        "page.html"
    )
    return template.render(
        title=replay.title,
        warnings=replay.warnings,
        data=packed(replay.data),
        script=script,
        style=style,
        policy=policy,
    )
