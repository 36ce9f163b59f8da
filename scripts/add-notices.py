"""add-notices.py WHEEL NTL_PREFIX OUTPUT: copies a repaired wheel, with its libraries' notices.

It fails unless the wheel holds GMP and NTL, which are under the LGPL, and no other library.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

DOCS = Path("/usr/share/doc")
LICENCES = Path("/usr/share/common-licenses")


def notices(ntl_prefix: Path) -> dict[str, list[Path]]:
    """Return the files that must go with each library."""
    return {
        # Version 3 of the LGPL is a supplement to the GPL, and asks for a copy of both.
        "libgmp": [DOCS / "libgmp10/copyright", LICENCES / "LGPL-3", LICENCES / "GPL-3"],
        "libntl": [ntl_prefix / "share/doc/NTL/copying.txt", LICENCES / "LGPL-2.1"],
    }


def wheel_tool(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "wheel", *arguments], check=True)


def main(wheel: Path, ntl_prefix: Path, output: Path) -> None:
    known = notices(ntl_prefix)
    with zipfile.ZipFile(wheel) as archive:
        # auditwheel names a copy as in libgmp-0a1b2c3d.so.10.
        names = "\n".join(archive.namelist())
        bundled = sorted(re.findall(r"^cyclotome\.libs/([^-.\n]+)", names, re.MULTILINE))
    if bundled != sorted(known):
        sys.exit(
            f"{wheel.name} bundles {bundled}, but must bundle just {sorted(known)}, whose licences "
            "are known to allow it."
        )
    with tempfile.TemporaryDirectory() as work:
        wheel_tool("unpack", "--dest", work, wheel)
        (root,) = Path(work).iterdir()
        for library, files in known.items():
            folder = root / "cyclotome.libs/notices" / library
            folder.mkdir(parents=True)
            for file in files:
                shutil.copy(file, folder)
        output.mkdir(exist_ok=True)
        wheel_tool("pack", "--dest-dir", output, root)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
