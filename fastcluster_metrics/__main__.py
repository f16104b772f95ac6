"""`python -m fastcluster_metrics`."""

from ._cli.main import main

raise SystemExit(main())
