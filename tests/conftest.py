import matplotlib
import pytest
from matplotlib import pyplot

from fastcluster_metrics._kernels import compiler

matplotlib.use("agg")
# Otherwise the order of the tests would decide which of them are interpreted.
compiler.stop_interpreting()


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot.get_fignums():
        pyplot.close("all")
