import runpy
from pathlib import Path

import cyclotome as cy


def test_the_digits_demo_matches_numpy(capsys):
    runpy.run_path(str(Path(__file__).parent.parent / "examples/digits.py"), run_name="__main__")
    output = capsys.readouterr().out
    assert output.count("all 18098 decrypted values equal NumPy's") == 2
    assert f"kernels: {cy.isa()}" in output
