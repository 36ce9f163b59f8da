"""`make wheel` refuses a wheel that bundles other libraries than GMP and NTL."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "add-notices.py"


@pytest.mark.parametrize("libraries", [["libgf2x", "libgmp", "libntl"], ["libgmp"]])
def test_a_library_too_many_or_too_few(tmp_path, libraries):
    wheel, output = tmp_path / "cyclotome.whl", tmp_path / "dist"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name in libraries:
            archive.writestr(f"cyclotome.libs/{name}-0a1b2c3d.so.1", "")
    command = [sys.executable, SCRIPT, wheel, tmp_path, output]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode != 0
    assert f"bundles {libraries}" in result.stderr
    assert not output.exists()
