"""Install Kentron outside the checkout in many ways, and run the README's examples in each.

    python scripts/installations.py [EXTRA ...]

It needs uv. The wheel and the git URL of the last commit are each installed alone and with each
extra, on the lowest versions that pyproject.toml allows and on the latest.
"""

import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

from environment import ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")
EXAMPLE = "\n".join(re.findall(r"```python\n(.*?)```", README, re.DOTALL))
COMMAND = re.search(r"^kentron (fit .*)$", README, re.MULTILINE)[1].split()
USES = {
    "base": "",
    "cli": f"""
import subprocess, sys, numpy
numpy.savetxt("customers.csv", X[:, 18:22], "%d", ",", header="a,b,c,d", comments="")
subprocess.run([sys.prefix + "/bin/kentron", *{COMMAND}], check=True)
""",
    "dask": """
import dask.array, distributed
with distributed.Client(processes=False, dashboard_address=None, host="tcp://127.0.0.1"):
    assert len(kentron.fit(dask.array.from_array(X, 600), 10).labels.compute()) == len(X)
""",
    "gpu": """
import os, torch
os.environ["TRITON_INTERPRET"] = "0" if torch.cuda.is_available() else "1"
found = kentron.fit(torch.tensor(X[:200]), 3, device="cuda", max_iter=2)
assert (found.labels.numpy() == found.predict(X[:200], device="cpu")).all()
""",
}


def check(resolution, source, extra):
    name = "kentron" if extra == "base" else f"kentron[{extra}]"
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, capture_output=True, text=True, check=True)
        inside = "venv/bin/python"
        extras = [] if extra == "base" else ["--extra", extra]
        try:
            run(["uv", "venv", "--python", sys.executable, "venv"])
            install = ["uv", "pip", "install", "--python", inside]
            run([*install, "--resolution", resolution, "-r", ROOT / "pyproject.toml", *extras])
            run([*install, f"{name} @ {source}"])  # which keeps the versions that are there
            run([inside, "-c", EXAMPLE + USES[extra]])
        except subprocess.CalledProcessError as error:
            print(f"FAILED: {resolution}, {name} @ {source}\n{error.stderr[-1500:]}")
            return False
    print(f"passed: {resolution}, {name} @ {source}", flush=True)
    return True


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as built, ThreadPoolExecutor(2) as pool:
        subprocess.run(["uv", "build", "--quiet", "--wheel", "-o", built, ROOT], check=True)
        sources = next(Path(built).glob("*.whl")).as_uri(), f"git+{ROOT.as_uri()}"
        ways = product(("lowest-direct", "highest"), sources, sys.argv[1:] or USES)
        sys.exit(not all(list(pool.map(lambda way: check(*way), ways))))
