import os
from contextlib import nullcontext

import pytest
from dbt_common.behavior_flags import BehaviorFlagRendered
from dbt_common.tests import enable_test_caching
from harness import Project

# One thread for scikit-learn, whose threads spin against other test processes.
os.environ.update(OMP_NUM_THREADS="1", DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false")
# Saves parsing the same macros again for every project.
enable_test_caching()
# dbt inspects the stack to name each flag's source. Under pytest, that can take longer than the build.
BehaviorFlagRendered._default_source = staticmethod(lambda: "dbt")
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


@pytest.fixture(scope="module")
def module_project(tmp_path_factory):
    return Project.blank(tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="module")
def browser():
    from browsing import chromium

    with chromium() as launched:
        yield launched
