import matplotlib
import pytest
from matplotlib import pyplot

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot.get_fignums():
        pyplot.close("all")
