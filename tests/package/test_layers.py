"""The layout's rules on who may depend on whom."""

import ast
import re
import subprocess
import sys
from collections import Counter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "python" / "cyclotome"
SCHEMES = ["exact", "ckks"]
LAYERS = ["base", "arith", "kernels", "random", "ring", "rlwe", "model", "scheme", *SCHEMES]
LAYERS += ["io", "multiparty"]


def includes(folder, pattern=r'"(\w+)/'):
    files = sorted((ROOT / folder).rglob("*.[ch]pp"))
    assert files
    return {name for file in files for name in re.findall(f"#include {pattern}", file.read_text())}


def test_every_folder_has_a_place_in_the_order():
    assert {path.name for path in (ROOT / "cpp").iterdir() if path.is_dir()} == {*LAYERS, "ntl"}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_those_below(layer):
    assert includes(f"cpp/{layer}") <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_the_schemes_do_not_use_each_other():
    assert "exact" not in includes("cpp/ckks")


def code(folder):
    """Return the folder's C++, without comments and strings."""
    text = "".join(file.read_text() for file in (ROOT / folder).rglob("*.[ch]pp"))
    return re.sub(r'//.*|".*"', "", text)


@pytest.mark.parametrize("layer", ["rlwe", "model", "scheme"])
def test_what_every_scheme_shares_knows_no_plaintext_modulus(layer):
    assert not re.findall(r"\b(?:t|t_|log_t|Scheme)\b", code(f"cpp/{layer}"))


def test_the_model_holds_no_residues():
    assert not re.findall(r"\b(?:Row|SharedRow|Poly|Base|Lazy\w+)\b", code("cpp/model"))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_schemes_work_on_whole_polynomials(scheme):
    assert not re.findall(r"\b(?:Prime|LazyRows?)\b", code(f"cpp/{scheme}"))


def test_no_folder_has_more_than_20_units():
    tops = ("cpp", "src", "python", "tests", "benchmarks", "docs")
    kinds = (".cpp", ".hpp", ".py", ".md")
    files = [file for top in tops for file in (ROOT / top).rglob("*") if file.suffix in kinds]
    units = Counter(unit.parent for unit in {file.with_suffix("") for file in files})
    assert max(units.values()) <= 20


def test_ntl_stands_apart_and_python_stays_out():
    assert includes("cpp/ntl") == {"ntl"}
    for layer in LAYERS:
        assert not includes(f"cpp/{layer}", r"<(pybind11|Python|NTL)")


@pytest.mark.parametrize("name", ["avx512ifma", "fma", "wide"])
def test_code_built_for_one_instruction_set_shares_no_inline_code(name):
    folder = ROOT / "cpp/kernels" / name
    own = {f"kernels/{name}/{header.name}" for header in folder.glob("*.hpp")}
    templates = {"kernels/columns.hpp", "kernels/complex_layers.hpp"}
    allowed = {"immintrin.h", "arm_neon.h", "kernels/table.hpp", *templates, *own}
    assert includes(folder, r'[<"](.+)[>"]') <= allowed
    for file in (ROOT / "cpp").rglob("*.[ch]pp"):
        assert file.parent == folder or f'#include "kernels/{name}/' not in file.read_text()


def test_the_python_layers_keep_their_order():
    """pyproject.toml has the contracts."""
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def imports(file):
    """Yield what a file imports of the package, and whether that is inside a function."""
    tree, package = (
        ast.parse(file.read_text()),
        ".".join(file.relative_to(PACKAGE.parent).parts[:-1]),
    )
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    inside = {node for function in functions for node in ast.walk(function)}
    for node in ast.walk(tree):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        yield from ((name, node in inside) for name in names if name.startswith("cyclotome"))


def test_no_function_imports_the_package():
    assert not [file for file in PACKAGE.rglob("*.py") for _, inside in imports(file) if inside]


def test_only_the_engine_layer_imports_the_extensions():
    extension = re.compile(r"cyclotome\._(core|ntl|probe)\b")
    files = PACKAGE.rglob("*.py")
    users = {file for file in files for name, _ in imports(file) if extension.match(name)}
    assert {file.parent.name for file in users} == {"_engine"}


def test_the_reference_imports_only_ntl():
    names = {name for file in (PACKAGE / "reference").glob("*.py") for name, _ in imports(file)}
    foreign = {name for name in names if not name.startswith("cyclotome.reference.")}
    assert foreign == {"cyclotome._engine.ntl.ntl"}
