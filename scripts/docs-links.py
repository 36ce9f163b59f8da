"""A hook of MkDocs, for links from the docs to other files of the repository.

The site does not hold those files, so each such link is checked and then shown as a path.
"""

import logging
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LINK = re.compile(r"\[([^\[\]]+)\]\((\.\./[^)#]+)[^)]*\)")
log = logging.getLogger("mkdocs.hooks.links")


def on_page_markdown(markdown: str, page: Any, **_: object) -> str:
    def show(link: re.Match[str]) -> str:
        target = (Path(page.file.abs_src_path).parent / link[2]).resolve()
        if target.is_relative_to(ROOT / "docs"):
            return link[0]
        if not (target.is_relative_to(ROOT) and target.exists()):
            log.warning("%s links to %s, which the repository lacks.", page.file.src_uri, link[2])
            return link[1]
        path = target.relative_to(ROOT).as_posix()
        return f"`{path}`" if link[1].strip("`") == path else f"{link[1]} (`{path}`)"

    return LINK.sub(show, markdown)
