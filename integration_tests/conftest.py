import os
from contextlib import nullcontext
from unittest import mock

import pytest
from dbt_airlock.checking import cache, compiling
from harness import Project
from shortcuts import take_shortcuts

# One thread for scikit-learn, whose threads spin against other test processes.
os.environ.update(OMP_NUM_THREADS="1", DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false")
take_shortcuts()
RUN_COMPILER = cache.run_compiler
pytest.register_assert_rewrite("agreement")


def pytest_addoption(parser):
    parser.addoption("--agree", action="store_true", help="hold `airlock check` against every whole build of a test")


@pytest.fixture(scope="session", autouse=True)
def agreeing(request):
    from agreement import with_every_build

    with with_every_build() if request.config.getoption("--agree") else nullcontext():
        yield


@pytest.fixture(scope="session", autouse=True)
def quick_checks():
    """A check compiles the project in this process, which saves the start of another dbt."""
    with mock.patch.object(cache, "run_compiler", compiling.compile_into):
        yield


@pytest.fixture
def own_compiler(monkeypatch):
    """For the tests in which it matters that a check compiles in a process of its own."""
    monkeypatch.setattr(cache, "run_compiler", RUN_COMPILER)


@pytest.fixture
def project(tmp_path):
    return Project.blank(tmp_path / "project")


@pytest.fixture
def examples(tmp_path):
    return Project.examples(tmp_path / "examples")


@pytest.fixture(scope="module")
def module_project(tmp_path_factory):
    return Project.blank(tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="module")
def browser():
    from browsing import chromium

    with chromium() as launched:
        yield launched
