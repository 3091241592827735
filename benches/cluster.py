"""Detects a generated Kubernetes cluster of 5,000 nodes and 150,000 pods, and measures sparkrig's peak memory.

Usage: python3 benches/cluster.py target/release/sparkrig

A script stands in for kubectl and plays the replies from files, so the figures are sparkrig's own. It runs twice: with
pods cut down to their requests, and with whole copies of those that a real API server listed.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

NODES = 5_000
PODS = 150_000
MAX_MIB = 100
MAX_SECONDS = 2.0
SERVER = "https://127.0.0.1:1"
FIXTURES = Path(__file__).resolve().parent.parent / "tests/fixtures/cluster/kubernetes"
KUBECTL = """#!/bin/sh
case "$*" in
  config*) exec cat kubeconfig.json ;;
  *nodes*) exec cat nodes.json ;;
  *spec.nodeName*) exec cat sample.json ;;
  *pods*) exec cat "$PODS" ;;
  *) echo '{"items": []}' ;;
esac
"""
# A child starts with its parent's peak memory, so a fresh interpreter that has generated nothing does the measuring.
MEASURE = """
import os, sys, time
start = time.monotonic()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.monotonic() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def recorded(file: str, prefix: str) -> Any:
    items = json.loads((FIXTURES / file).read_text())["items"]
    return next(item for item in items if item["metadata"]["name"].startswith(prefix))


def write_list(path: Path, *runs: tuple[int, Any]) -> None:
    """Each run is so many copies of an item, dealt out over the nodes."""
    with path.open("w") as file:
        separator = '{"items":['
        for count, item in runs:
            text = json.dumps(item, separators=(",", ":"))
            for index in range(count):
                file.write(separator + text.replace("NODE", f"node-{index % NODES}"))
                separator = ","
        file.write("]}")


def generate(folder: Path) -> None:
    node, daemon, pod = recorded("nodes.json", "node-2"), recorded("pods.json", "logs"), recorded("pods.json", "data")
    node["metadata"]["name"] = daemon["spec"]["nodeName"] = pod["spec"]["nodeName"] = "NODE"
    for container in pod["spec"]["initContainers"] + pod["spec"]["containers"]:
        container["resources"]["requests"] = {"cpu": "100m", "memory": "256Mi"}
    bare = {"metadata": {}, "spec": {"nodeName": "NODE", "containers": pod["spec"]["containers"]}}
    write_list(folder / "nodes.json", (NODES, node))
    write_list(folder / "sample.json", (1, daemon | {"spec": daemon["spec"] | {"nodeName": "node-0"}}))
    write_list(folder / "bare.json", (NODES, daemon), (PODS - NODES, bare))
    write_list(folder / "whole.json", (NODES, daemon), (PODS - NODES, pod))
    kubeconfig = {
        "current-context": "bench",
        "contexts": [{"name": "bench", "context": {"cluster": "bench"}}],
        "clusters": [{"name": "bench", "cluster": {"server": SERVER}}],
    }
    (folder / "kubeconfig.json").write_text(json.dumps(kubeconfig))
    (folder / "kubectl").write_text(KUBECTL)
    (folder / "kubectl").chmod(0o755)


def measure(sparkrig: Path, folder: Path, pods: str) -> bool:
    line = [sys.executable, "-S", "-c", MEASURE, str(sparkrig), "cluster", f"--master=k8s://{SERVER}", "--format=json"]
    env = {"PATH": f"{folder}:{os.defpath}", "HOME": str(folder), "SPARK_CONF_DIR": str(folder), "PODS": pods}
    ran = subprocess.run(line, cwd=folder, env=env, capture_output=True, text=True, check=False)
    if ran.returncode:
        sys.exit(ran.stderr)
    seconds, peak = map(float, ran.stderr.split()[-2:])
    mebibytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    shape = json.loads(ran.stdout)
    nodes = sum(kind["count"] for kind in shape["kinds"])
    counted = sum((110 - nodes["free_pods"]) * nodes["count"] for nodes in shape["nodes"])
    size = (folder / pods).stat().st_size / 2**20
    print(f"{size:4.0f} MiB of pods: {nodes} nodes and {counted} pods counted in {seconds:.2f} s, {mebibytes:.0f} MiB")
    for note in shape["notes"]:
        print(f"  {note}")
    is_accounted_for = counted == PODS or any("did not arrive in time" in note for note in shape["notes"])
    return nodes == NODES and is_accounted_for and mebibytes < MAX_MIB and seconds < MAX_SECONDS


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        generate(Path(name))
        met = [measure(Path(sys.argv[1]).resolve(), Path(name), pods) for pods in ("bare.json", "whole.json")]
    print(f"Goal, under {MAX_MIB} MiB and {MAX_SECONDS:.0f} s: {'met' if all(met) else 'MISSED'}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
