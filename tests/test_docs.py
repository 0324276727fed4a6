import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.shell import ROOT, SAMPLES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SESSIONS = re.findall(
    r"(?m)^\$ (.*)\n((?:(?!\$ |```).*\n)*)", "".join(page.read_text() for page in PAGES)
)


@pytest.mark.parametrize(("command", "output"), SESSIONS, ids=[command for command, _ in SESSIONS])
def test_a_command_prints_what_the_docs_show(command, output, tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "samples")
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    env = os.environ | {"PATH": path, "COLUMNS": "80"}
    done = subprocess.run(
        command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text())
            assert anchor in [text.strip("`").lower().replace(" ", "-") for text in headings]
