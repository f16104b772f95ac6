"""`python -m fastcluster_metrics`."""

from fastcluster_metrics._cli.main import main

raise SystemExit(main())
