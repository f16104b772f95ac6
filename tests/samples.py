"""Two small labellings, and ways to write them as files."""

import io
from pathlib import Path

import fastcluster_metrics as fcm

IDS = [f"s{number}" for number in range(1, 9)]
TRUE, PRED = [0, 0, 0, 1, 1, 1, 2, 2], [5, 5, 6, 6, 6, 6, 7, 7]
CLUSTERS = {5: IDS[:2], 6: IDS[2:6], 7: IDS[6:]}
EXPECTED = dict(fcm.evaluate(TRUE, PRED))
WEIGHTED = dict(fcm.evaluate(TRUE, PRED, sample_weight=range(8)))


def lines(pattern, labels=PRED, step=-1):
    rows = zip(IDS, labels, strict=True)
    return "".join(f"{pattern.format(*row, n=n)}\n" for n, row in list(enumerate(rows))[::step])


def column(labels, pattern="{}"):
    return "".join(f"{pattern.format(label)}\n" for label in labels)


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def write(files, encoding="utf-8"):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode(encoding) if isinstance(content, str) else content)


TRUTH, CLEAN = lines("{}\t{}", TRUE, 1), lines("{},{}")
