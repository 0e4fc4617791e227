import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Spark gets a process to itself, and the other engines share one."""
    for item in items:
        if item.path.name == "test_conformance.py":
            item.add_marker(pytest.mark.xdist_group("spark" if "spark" in item.name else "others"))
