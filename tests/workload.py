"""Builds tests/sampler/workload.c, whose work for each task is known."""
import subprocess

from harness import ROOT, need_program


def build_workload(folder):
    path = folder / "workload"
    subprocess.run([need_program("cc"), "-O1", "-pthread", "-D_GNU_SOURCE", "-o", path,
                    ROOT / "tests/sampler/workload.c"], check=True)
    return path
