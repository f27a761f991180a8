"""Reruns the exactness tests on kernels compiled for each narrower processor."""

from typing import NamedTuple

import pytest
from llvmlite.binding import get_host_cpu_features
from processes import TESTS, run_python

from kentron.kernels import processor


class Target(NamedTuple):
    cpu: str
    features: list[str]
    width: int
    has_vnni: bool


AVX2 = ["sse2", "avx", "avx2", "bmi", "bmi2", "f16c", "fma"]
AVX512 = [*AVX2, "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"]
TARGETS = {
    "avx512_without_vnni": Target("x86-64-v4", AVX512, 16, False),
    "avx2_with_vnni": Target("x86-64-v3", [*AVX2, "avxvnni"], 8, True),
    "avx2": Target("x86-64-v3", AVX2, 8, False),
    "baseline": Target("x86-64", ["sse2"], 4, False),
}
RERUN = [TESTS / name for name in ("test_exactness.py", "assign", "kernels")]

REPORT_TARGET_AND_TEST = """
    import sys
    import pytest
    from numba.core.registry import cpu_target
    from kentron.kernels.processor import HAS_VNNI, WIDTH

    _, cpu, features = cpu_target.target_context.codegen().magic_tuple()
    print(cpu, features, WIDTH, HAS_VNNI)
    options = ["-q", "--maxfail=3", "--tb=short", "--hypothesis-profile=rerun"]
    sys.exit(pytest.main([*options, "-p", "no:cacheprovider", *sys.argv[1:]]))
"""


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_narrower_kernels_are_exact(target):
    host = get_host_cpu_features()
    if not all(host.get(feature) for feature in target.features):
        pytest.skip("this processor cannot run the target")
    if (target.width, target.has_vnni) == (processor.WIDTH, processor.HAS_VNNI):
        pytest.skip("the rest of the suite runs on this target")
    features = ",".join(f"+{feature}" for feature in target.features)
    process = run_python(
        REPORT_TARGET_AND_TEST,
        *(path for path in RERUN if path.exists()),
        timeout=480,
        NUMBA_CPU_NAME=target.cpu,
        NUMBA_CPU_FEATURES=features,
    )
    in_effect = process.stdout.splitlines()[0]
    assert in_effect == f"{target.cpu} {features} {target.width} {target.has_vnni}"
