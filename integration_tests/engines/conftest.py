import pytest

ON_SPARK_TOO = "test_rows_are_judged_published_and_not_lost"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Spark gets a process to itself, and the other engines share one.

    Whatever builds the reference data is long, and so are all cases but one on Spark and on the outside adapter.
    """
    for item in items:
        if item.path.name == "test_conformance.py":
            is_on_spark = "spark" in item.name
            item.add_marker(pytest.mark.xdist_group("spark" if is_on_spark else "others"))
            is_long = is_on_spark or "mallard" in item.name or "results" in item.fixturenames
            if is_long and item.originalname != ON_SPARK_TOO:
                item.add_marker(pytest.mark.long)
