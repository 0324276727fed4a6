"""The import contracts in pyproject.toml."""

import os
import shutil
import subprocess
import sys

from tests.shell import ROOT


def lint_imports(folder):
    script = "from importlinter.cli import lint_imports_command as main; main()"
    command = [sys.executable, "-c", script, "--no-cache"]
    env = os.environ | {"PYTHONPATH": str(folder)}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def test_each_layer_imports_only_from_the_layers_before_it():
    done = lint_imports(ROOT)
    assert done.returncode == 0, done.stdout


def test_the_contracts_catch_a_model_that_imports_the_command_line(tmp_path):
    shutil.copytree(ROOT / "dnfcount", tmp_path / "dnfcount", ignore=shutil.ignore_patterns("*.so"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "dnfcount" / "model" / "stray.py").write_text("from dnfcount import cli\n")
    done = lint_imports(tmp_path)
    assert done.returncode == 1 and "dnfcount.model.stray -> dnfcount.cli" in done.stdout
