"""The programs of earlier releases, which `.ci/upgrade` installs."""

import os

import pytest
from harness import ROOT, process


def running(version):
    folder = ROOT / f".venv-{version}/bin"

    def run(program, *arguments, cwd, expect=0):
        if not folder.is_dir():
            (pytest.fail if os.environ.get("CI") else pytest.skip)("run .ci/upgrade")
        done = process(folder / program, *arguments, cwd=cwd, PYTHONPATH="")
        assert done.code == expect, done.out

    return run
