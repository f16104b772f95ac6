"""The guess from a file's first lines."""

import pytest

from fastcluster_metrics._cli.messages import as_flags
from fastcluster_metrics._io.layout import guess_layout
from fastcluster_metrics._io.options import IfPresent, Options
from fastcluster_metrics._messages import Message

ROWS = "a1,0|a2,0|a3,1|a4,1|a5,2|a6,2"
NUMBERS = "1|1|2|2|3|3|4|4"
INFOMAP = "# v2.8.0|# module level 1|# node_id module flow|1 1 0.3|2 1 0.3|3 2 0.2|4 2 0.2"

# The lines, the options; the separator, the reading, the first item's line, the ids and the runs.
LAYOUTS = [
    (ROWS, {}, ",", "data", 1, 0, [1]),
    (ROWS.replace(",", ";"), {}, ";", "data", 1, 0, [1]),
    (ROWS.replace(",", "\tx,"), {}, "\t", "data", 1, 0, [1]),
    (ROWS.replace(",", " "), {"format": "table"}, " ", "data", 1, 0, [1]),
    (ROWS.replace(",", " "), {"label_column": "2"}, " ", "data", 1, 0, [1]),
    (ROWS, {"format": "labels"}, "\n", "data", 1, None, [0]),
    (ROWS, {"by_position": True}, ",", "data", 1, None, [0, 1]),
    (ROWS, {"skip": 4}, ",", "data", 5, 0, [1]),
    (ROWS, {"header": True}, ",", "given header", 2, 0, [1]),
    (f"id,label|{ROWS}", {}, ",", "header", 2, 0, [1]),
    (f"id,label|{ROWS}", {"header": False}, ",", "data", 1, 0, [1]),
    (f"id,label||x,y|{ROWS}", {"header": True, "header_rows": 2}, ",", "header", 4, 0, [1]),
    (f"protein,louvain|{ROWS}", {}, ",", "guessed header", 2, 0, [1]),
    (f"Results||id,label|{ROWS}", {}, ",", "header", 4, 0, [1]),
    (f'"Results|of May",|id,label|{ROWS}', {}, ",", "header", 4, 0, [1]),
    (f'# {{"k":4,"seed":0,"n":6}}|{ROWS}', {}, ",", "data", 2, 0, [1]),
    (f",0|{ROWS}", {}, ",", "header", 2, 0, [1]),
    ("cluster_id,unique_id|1,1|2,2|3,3", {}, ",", "header", 2, 1, [0]),
    ("target,kind,index|a,1,0|b,1,1", {"label_column": "kind"}, ",", "header", 2, 0, [1]),
    ("target,kind,index|a,1,0|b,1,1", {}, ",", "header", 2, 0, [1, 2]),
    ("row,col|1,1|1,2|2,1", {"holds_points": True}, ",", "guessed header", 2, None, [0, 1]),
    (ROWS, {"label_column": IfPresent("k*")}, ",", "data", 1, 0, [1]),
    ("bin,genome_id|b1,1|b2,1|b3,2", {}, ",", "header", 2, 0, [1]),
    ("cell,k1,age,k2|a,1,9,1|b,1,8,2", {"label_column": "k*"}, ",", "header", 2, 0, [1, 3]),
    ("cell,c1,c2|a,1,1|b,1,2", {"label_column": "c*"}, ",", "header", 2, 0, [1, 2]),
    ("cell,k1,k2|a,1,1|b,1,2", {"label_column": "k2,k1"}, ",", "header", 2, 0, [2, 1]),
    ("ann,red|bob,blue|cy,blue", {}, ",", "unclear", 1, 0, [1]),
    (INFOMAP, {"label_column": "module"}, " ", "header", 4, 0, [1]),
    (NUMBERS, {}, "\n", "data", 1, None, [0]),
    (f"label|{NUMBERS}", {}, "\n", "guessed header", 2, None, [0]),
    ("T cell|B cell|T cell", {}, "\n", "data", 1, None, [0]),
    (f"kmeans|{NUMBERS}", {}, "\n", "guessed header", 2, None, [0]),
    ("T cell|NK|T cell|B cell, naive", {}, "\n", "data", 1, None, [0]),
    ("0.5 1|1.5 2|2.5 3", {"holds_points": True}, " ", "data", 1, None, [0, 1]),
    ("name,x,y|1,0,0|2,0,1", {"holds_points": True}, ",", "guessed header", 2, 0, [1, 2]),
]
# The lines, the options, and words of the question.
DOUBTS = [
    (f"NAME,group|TYPE,text|{ROWS}", {}, "line 2 ('TYPE', 'text') is unlike", "--header-rows 2 "),
    (f"PARTITION 2.0|3|-----|{NUMBERS}", {}, "line 3 ('-----') is unlike", "--skip 3 "),
    (f"%|*Vertices 8|{NUMBERS}", {"header": True, "skip": 1}, "line 3", "--skip 3 --no-header "),
    ("0|aa|aa|bb|bb|cc|cc", {}, "line 1 ('0') is unlike", "--header "),
    (f"# k = 4|# seed 0|{NUMBERS}", {}, "comments up to line 2", "--skip 2,"),
    (f"a,b|id,label|{ROWS}", {}, "line 2 looks like the header", "--skip 1,"),
    (f"My results|{ROWS}", {}, "line 1 is ragged", "--skip 1 "),
    ("1,0,0|2,0,1|3,1,1", {"holds_points": True}, "ids or coordinates", "--id-column 1"),
]


@pytest.mark.parametrize(
    ("text", "options", "separator", "reading", "line", "id_", "runs"), LAYOUTS
)
def test_a_layout(text, options, separator, reading, line, id_, runs):
    layout = guess_layout(text.split("|"), Options(**options))
    found = layout.dialect.separator, layout.first_row.reading, layout.line, *layout.selection[:2]
    assert found == (separator, reading, line, id_, runs)


@pytest.mark.parametrize(("text", "options", "cause", "flag"), DOUBTS)
def test_a_doubt_names_the_flag_that_settles_it(text, options, cause, flag):
    try:
        said = guess_layout(text.split("|"), Options(**options)).doubts[0].question
    except ValueError as error:
        said = str(error)
    said = Message(said).spelled(as_flags)
    assert cause in said and flag in said
