"""What a user sees who builds without GMP."""

import os
import subprocess
import sys
from pathlib import Path


def test_a_missing_gmp_gives_the_command_that_installs_it(tmp_path):
    hidden = [f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", "-DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY"]
    command = ["cmake", "-S", Path(__file__).parents[2], "-B", tmp_path, *hidden]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        command, env=os.environ | {"PATH": path}, capture_output=True, text=True, check=False
    )
    assert result.returncode != 0
    assert "apt-get install libgmp-dev" in " ".join(result.stderr.split())
