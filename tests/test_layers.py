"""The layout's rules on who may depend on whom."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = ["base", "arith", "kernels", "random", "ring", "rlwe", "model", "exact", "io"]


def includes(folder, pattern=r'"(\w+)/'):
    files = sorted((ROOT / folder).rglob("*.[ch]pp"))
    assert files
    return {name for file in files for name in re.findall(f"#include {pattern}", file.read_text())}


def test_every_folder_has_a_place_in_the_order():
    assert {path.name for path in (ROOT / "cpp").iterdir() if path.is_dir()} == {*LAYERS, "ntl"}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_those_below(layer):
    assert includes(f"cpp/{layer}") <= set(LAYERS[: LAYERS.index(layer) + 1])


def code(folder):
    """Return the folder's C++, without comments and strings."""
    text = "".join(file.read_text() for file in (ROOT / folder).rglob("*.[ch]pp"))
    return re.sub(r'//.*|".*"', "", text)


@pytest.mark.parametrize("layer", ["rlwe", "model"])
def test_what_every_scheme_shares_knows_no_plaintext_modulus(layer):
    assert not re.findall(r"\b(?:t|t_|log_t|Scheme)\b", code(f"cpp/{layer}"))


def test_the_model_holds_no_residues():
    assert not re.findall(r"\b(?:Row|SharedRow|Poly|Base|Lazy\w+)\b", code("cpp/model"))


def test_the_schemes_work_on_whole_polynomials():
    assert not re.findall(r"\b(?:Prime|LazyRows?)\b", code("cpp/exact"))


def test_no_folder_has_more_than_20_units():
    files = [file for top in ("cpp", "src") for file in (ROOT / top).rglob("*.[ch]pp")]
    units = Counter(unit.parent for unit in {file.with_suffix("") for file in files})
    assert max(units.values()) <= 20


def test_ntl_stands_apart_and_python_stays_out():
    assert includes("cpp/ntl") == {"ntl"}
    for layer in LAYERS:
        assert not includes(f"cpp/{layer}", r"<(pybind11|Python|NTL)")


@pytest.mark.parametrize("name", ["avx512ifma", "fma"])
def test_code_built_for_one_instruction_set_shares_no_inline_code(name):
    folder = ROOT / "cpp/kernels" / name
    own = {f"kernels/{name}/{header.name}" for header in folder.glob("*.hpp")}
    allowed = {"immintrin.h", "arm_neon.h", "kernels/table.hpp", "kernels/columns.hpp", *own}
    assert includes(folder, r'[<"](.+)[>"]') <= allowed
    for file in (ROOT / "cpp").rglob("*.[ch]pp"):
        assert file.parent == folder or f'#include "kernels/{name}/' not in file.read_text()


def test_the_reference_imports_only_ntl_and_a_decorator_of_the_package():
    imported = set()
    for file in (ROOT / "python/cyclotome/reference").glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level != 1:
                module = "cyclotome" if node.level else node.module
                imported |= {f"{module}.{alias.name}" for alias in node.names}
    assert {name for name in imported if name.startswith("cyclotome")} == {
        "cyclotome.ntl",
        "cyclotome.cached_property",
    }
