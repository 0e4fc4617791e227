import os
from contextlib import nullcontext

import pytest
from harness import BIN, Project, process
from shortcuts import take_shortcuts

# One thread for scikit-learn, whose threads spin against other test processes.
os.environ.update(OMP_NUM_THREADS="1", DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false")
take_shortcuts()
pytest.register_assert_rewrite("agreement")


def pytest_addoption(parser):
    parser.addoption("--agree", action="store_true", help="hold `airlock check` against every whole build of a test")


@pytest.fixture(scope="session", autouse=True)
def agreeing(request):
    from agreement import with_every_build

    with with_every_build() if request.config.getoption("--agree") else nullcontext():
        yield


@pytest.fixture
def project(tmp_path):
    return Project.blank(tmp_path / "project")


@pytest.fixture
def examples(tmp_path):
    return Project.examples(tmp_path / "examples")


@pytest.fixture(scope="session")
def built_examples(tmp_path_factory):
    """The project after a plain `dbt build` in a process of its own, and that run. Tests only read it."""
    project = Project.examples(tmp_path_factory.mktemp("examples"))
    return project, process(BIN / "dbt", "build", "--no-use-colors", cwd=project.path)


@pytest.fixture(scope="module")
def module_project(tmp_path_factory):
    return Project.blank(tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="module")
def browser():
    from browsing import chromium

    with chromium() as launched:
        yield launched
