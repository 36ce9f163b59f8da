"""Run the notebooks in this interpreter's environment, and fail if any of them does."""

import argparse
import base64
import sys
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parent.parent
NOTEBOOKS = ROOT / "notebooks"
FIGURE_TAG, FIGURE = "readme-figure", ROOT / "docs" / "noise-growth.png"
WIDGET = "application/vnd.jupyter.widget-view+json"


def drop_progress_bars(notebook: nbformat.NotebookNode) -> None:
    """Remove the widgets, which a viewer would show as stuck, or as an error."""
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [x for x in cell.outputs if WIDGET not in x.get("data", {})]


def run(path: Path, write: bool) -> None:
    notebook = nbformat.read(path, as_version=4)
    # With no folders to search, "python3" is this interpreter and never a kernel of the user's.
    kernel = AsyncKernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        ip="127.0.0.1",
        transport_encryption="auto",
    )
    client = NotebookClient(notebook, kernel, timeout=600, record_timing=False)
    client.coalesce_streams = True
    client.execute(cwd=NOTEBOOKS, cleanup_kc=True)
    if write:
        # A warning is noise to a reader, and names a file of this machine.
        outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
        if warnings := [output.text for output in outputs if output.get("name") == "stderr"]:
            raise RuntimeError(f"it is not stored, as it warns: {''.join(warnings)}")
        drop_progress_bars(notebook)
        nbformat.write(notebook, path)
        for cell in notebook.cells:
            if FIGURE_TAG in cell.metadata.get("tags", []):
                FIGURE.write_bytes(base64.b64decode(cell.outputs[-1].data["image/png"]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="default: all in notebooks/")
    parser.add_argument("--write", action="store_true", help=f"store outputs and {FIGURE.name}")
    arguments = parser.parse_args()
    failed = False
    for path in arguments.paths or sorted(NOTEBOOKS.glob("*.ipynb")):
        print(path.name, flush=True)
        try:
            run(path, arguments.write)
        except Exception as error:
            print(f"{path.name} failed: {error}", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
