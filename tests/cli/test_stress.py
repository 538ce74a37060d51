"""A command whose machine lets it down gives the right result or a clear refusal, and leaves no partial file."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.points import blobs
from tests.tables import factors, named

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and /dev/full")


@pytest.fixture(autouse=True)
def _table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    factors(0, 2000, 30).to_csv("in.csv", index=False)


def start(*arguments, limit=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    preparation = limit and (lambda: resource.setrlimit(limit[0], (limit[1], limit[1])))
    return subprocess.Popen([sys.executable, "-m", "kinfold", *arguments], preexec_fn=preparation, **options)


def refusal(process):
    message = process.communicate(timeout=200)[1]
    assert process.returncode == 2, message
    assert "Traceback" not in message
    assert "Exception" not in message
    return message


def files():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize(
    ("flag", "name"),
    [
        *(("--out", f"old.{suffix}") for suffix in ("csv", "parquet", "xlsx")),
        *(("--report", f"old.{suffix}") for suffix in ("html", "xlsx")),
        ("--plot", "old.png"),
        ("--save", "old.json"),
    ],
)
def test_a_full_disk_keeps_the_old_file(flag, name):
    old = (Path(__file__).parents[1] / "models/stored/means.json").read_text()  # only a model may be saved over
    Path(name).write_text(old)
    assert "Cannot write" in refusal(start("agglomerate", "in.csv", flag, name, limit=(resource.RLIMIT_FSIZE, 1000)))
    assert (files(), Path(name).read_text()) == (["in.csv", name], old)


@pytest.mark.parametrize("flag", ["--all", "--json"])
def test_standard_output_that_is_full_or_closed(flag):
    with Path("/dev/full").open("w") as full:
        assert "No space left" in refusal(start("agglomerate", "in.csv", flag, stdout=full))
    process = start("agglomerate", "in.csv", flag)
    process.stdout.close()
    assert "Error" not in process.stderr.read()
    assert process.wait(200) in (1, 141)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_is_killed_while_writing_leaves_nothing(how):
    program = (
        "import os, signal, pathlib, time; from kinfold.core.files import replacing\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "with replacing(pathlib.Path('out.csv')) as scratch:\n"
        f"    scratch.write_text('half'); os.kill(os.getpid(), {int(how)}); time.sleep(60)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == -how
    assert files() == ["in.csv"]


def test_a_memory_cap_refuses_a_matrix_and_lets_ward_run():
    named(blobs(0, 60_000)).to_csv("in.csv", index=False)
    cap = resource.RLIMIT_AS, 8 * 2**30
    assert "needs 14.4 GB" in refusal(start("cluster", "in.csv", "--method", "complete", "--threads", "2", limit=cap))
    assert "in 4 clusters" in start("cluster", "in.csv", "--threads", "2", limit=cap).communicate(timeout=200)[0]


def test_two_first_runs_at_once(tmp_path_factory):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path_factory.mktemp("cache"))}
    first = [start("agglomerate", "in.csv", env=environment) for _ in range(2)]
    (out, notes), (other_out, _) = (process.communicate(timeout=200) for process in first)
    later_out, later_notes = start("agglomerate", "in.csv", env=environment).communicate(timeout=200)
    assert "3 clusters" in out
    assert out == other_out == later_out
    assert ("Compiling" in notes, later_notes) == (True, "")
