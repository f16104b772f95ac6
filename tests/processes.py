"""Running code in a fresh interpreter."""

import os
import subprocess
import sys
import textwrap

import pytest

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def python(code, **environment):
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.split()
