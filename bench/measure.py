"""Run commands, and account for the time and memory of them and of everything that they start."""

import ctypes
import json
import os
import resource
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory, TemporaryFile
from typing import Any

Row = dict[str, Any]
BENCH = Path(__file__).resolve().parent
WALDO = BENCH.parent / "bin" / "waldo"
PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    stdout: str
    stderr: str

    @property
    def rows(self) -> list[Row]:
        return [json.loads(line) for line in self.stdout.split("\n") if line.startswith("{")]


def read_lines(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*command: object, stdin: str = "") -> Run:
    """Count the local servers too, if the command starts them: they outlive it by a moment, and are adopted."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    others, cpu, started = set(children(os.getpid())), children_cpu_seconds(), time.perf_counter()
    with TemporaryFile("w+") as given, TemporaryFile("w+") as out, TemporaryFile("w+") as err:
        given.write(stdin)
        given.seek(0)
        process = subprocess.Popen(list(map(str, command)), stdin=given, stdout=out, stderr=err)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        for orphan in set(children(os.getpid())) - others:
            os.waitpid(orphan, 0)
        out.seek(0)
        err.seek(0)
        done = Run(seconds, children_cpu_seconds() - cpu, usage.ru_maxrss / 1024, out.read(), err.read())
    if process.returncode:
        raise RuntimeError(f"{process.args!r} failed:\n{done.stderr}")
    return done


def status_fields(process: int | str) -> list[str]:
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return ["0"] * 15


def children(parent: int) -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and int(status_fields(name)[1]) == parent]


def cpu_seconds_so_far(process: int) -> float:
    """Add up a running process and all below it."""
    own = sum(map(int, status_fields(process)[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(map(cpu_seconds_so_far, children(process)))


@contextmanager
def serving(*command: object) -> Iterator[int]:
    """Keep `waldo up` or `waldo worker` running, and give its process id once it is ready."""
    with NamedTemporaryFile() as log:
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        try:
            while "Serving" not in (said := Path(log.name).read_text()):
                if process.poll() is not None:
                    raise RuntimeError(f"{process.args!r} failed:\n{said}")
                time.sleep(0.05)
            yield process.pid
        finally:
            process.terminate()
            process.wait()


@contextmanager
def new_home() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        os.environ["WALDO_HOME"] = f"{folder}/home"
        yield Path(folder)


def take_testdata() -> Path:
    """Give the folder of data, and clear the user's other settings, which could point at real servers."""
    settings = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("WALDO_")}
    if not settings.get("WALDO_TESTDATA"):
        raise SystemExit("set WALDO_TESTDATA to the folder that holds data/ and tools/")
    return Path(settings["WALDO_TESTDATA"]).resolve()
