"""Print the requirements of an extra, so that pip installs them without building the package."""

import re
import sys
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib  # which scikit-build-core brings

PROJECT = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]


def show(extra: str) -> None:
    for requirement in PROJECT["optional-dependencies"][extra]:
        if own := re.fullmatch(r"cyclotome\[(.+)\]", requirement):
            for other in own[1].split(","):
                show(other)
        else:
            print(requirement)


print(*PROJECT["dependencies"], sep="\n")
show(sys.argv[1])
