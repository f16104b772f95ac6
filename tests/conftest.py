import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

from fastcluster_metrics._kernels import compiler

matplotlib.use("agg")
# Otherwise the order of the tests would decide which of them are interpreted.
compiler.INTERPRETER.seconds = np.inf if compiler.NEVER_COMPILES else 0


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot.get_fignums():
        pyplot.close("all")
