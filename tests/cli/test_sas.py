import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

import kinfold as kf
from tests.programs import CLASSROOM


@pytest.fixture
def run(kinfold):
    def run(text, *flags, encoding="utf_8"):
        Path("p.sas").write_bytes(text.encode(encoding))
        return kinfold("run", "p.sas", *flags)

    return run


def test_the_classroom_program(run):
    out = run(CLASSROOM).out
    rows = [line.split() for line in out.splitlines()]
    assert ["1", "8.20000000", "1.0000", "1.0000"] in rows
    assert "Standard Deviation    2.863564" in out
    first = rows.index(["4", "x1", "x2", "2", "1"])
    assert [row[-1] for row in rows[first : first + 4]] == ["1", "1.5", "2", "2.5"]
    assert [row[-1] for row in rows[-6:-1]] == ["CL4", "CL4", "CL2", "CL2", "CL2"]
    assert all(f"x{number} ---" in out for number in range(1, 6))


@pytest.mark.parametrize("encoding", ["gb18030", "utf_8_sig", "utf_16"])
@pytest.mark.parametrize("chinese", ["/* 最短距离法 */\n", "* 例一;\n", ""])
def test_a_chinese_program_saved_on_windows(run, encoding, chinese):
    names = dict(zip(("x1", "x2", "x3", "x4", "x5"), ("北京", "天津", "河北", "山西", "内蒙"), strict=True))
    text = chinese + CLASSROOM.replace("name", "地区").replace("\n", "\r\n")
    for plain, name in names.items():
        text = text.replace(plain, name)
    rows = [line.split() for line in run(text, encoding=encoding).out.splitlines()]
    assert ["4", "北京", "天津", "2", "1"] in rows
    assert ["Obs", "地区", "CLUSTER", "CLUSNAME"] in rows


@pytest.mark.parametrize("title", ["Größe der Städte", "Données été", "Análisis"])
def test_a_western_program_saved_on_windows(run, title):
    assert run(f"title '{title}';{CLASSROOM}", encoding="cp1252").out.startswith(title)


def test_a_refusal_prints_and_writes_nothing(run):
    result = run(CLASSROOM + "proc print; where x > 1;", "--out-dir", "out")
    assert (result.status, result.out) == (2, "")
    assert result.err.startswith("kinfold: Line 7, 'where x > 1': ")
    assert not Path("out").exists()


@pytest.mark.parametrize("format", ["csv", "parquet", "xpt"])
def test_data_sets_go_out_and_come_back(run, format):
    assert run(CLASSROOM, "--out-dir", "out", "--format", format).status == 0
    assert {path.name for path in Path("out").iterdir()} == {f"han{n}.{format}" for n in (1, 2, 3)} | {"tree1.png"}
    assert kf.read(f"out/han3.{format}").CLUSTER.tolist() == [1, 1, 2, 2, 2]
    again = run("proc tree data=old.tree ncl=3 out=o noprint; proc print;", "--data", f"OLD.Tree=out/han2.{format}")
    assert [line.split()[-1] for line in again.out.splitlines()[2:7]] == ["CL4", "CL4", "CL3", "CL3", "x5"]


def test_nothing_is_written_over_an_input_or_through_a_link(run):
    Path("t.csv").write_text("x\n2\n1\n")
    assert "over the input" in run("proc sort data=t; by x;", "--data", "t=t.csv", "--out-dir", ".").err
    Path("out").mkdir()
    Path("other.csv").write_text("kept")
    Path("out/han3.csv").symlink_to("../other.csv")
    assert "a link" in run(CLASSROOM, "--out-dir", "out").err
    assert (Path("t.csv").read_text(), Path("other.csv").read_text()) == ("x\n2\n1\n", "kept")
    assert not Path("out/han1.csv").exists()


def test_a_csv_file_holds_no_formula(run):
    text = "data a; input '=t'n $ x; cards;\n=1+1 -1\n@a 2\n-1+1 3\n-5 4\n. 5\n;\ndata none; set a(obs=0);"
    assert run(text, "--out-dir", "out").status == 0
    assert Path("out/a.csv").read_text().split() == ["'=t,x", "'=1+1,-1", "'@a,2", "'-1+1,3", "-5,4", ",5"]
    assert Path("out/none.csv").read_text() == "'=t,x\n"


def test_reports_hold_the_listing(run):
    text = "title '<script>x</script>';" + CLASSROOM
    assert run(text, "--report", "r.html").status == run(text, "--report", "r.xlsx").status == 0
    page = Path("r.html").read_text("utf_8")
    for content in "8.20000000", "2.863564", "Cluster History", "&lt;script&gt;x":
        assert content in page
    with ZipFile("r.xlsx") as book:
        assert any(b"CLUSNAME" in book.read(part) for part in book.namelist())


def test_python_prints_a_script_that_runs(run):
    Path("script.py").write_text(run(CLASSROOM, "--python").out, "utf_8")
    out = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True).stdout
    assert [line.split()[-1] for line in out.splitlines()[-5:]] == ["CL4", "CL4", "CL2", "CL2", "CL2"]


def test_control_characters_do_not_reach_the_terminal(run):
    assert "\x1b" not in run("title '\x1b[2J';" + CLASSROOM.replace("x5", "\x1b[1m")).out
