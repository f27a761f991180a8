"""What the target processor can do. NUMBA_CPU_FEATURES selects a narrower one."""

from numba import config
from numba.core.codegen import get_host_cpu_features

_flags = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
FEATURES = {flag[1:] for flag in _flags.split(",") if flag.startswith("+")}

# The float32 values in one register.
WIDTH = 16 if "avx512bw" in FEATURES else 8 if "avx2" in FEATURES else 4
DOUBLES = WIDTH // 2
# The rows in one tile: enough registers that four centres hide the multiplier's latency.
LANES = 32 if WIDTH == 16 else 16

HAS_INTEGER_PRODUCTS = WIDTH >= 8
HAS_VNNI = ("avx512vnni" if WIDTH == 16 else "avxvnni") in FEATURES
HAS_FLOAT16 = bool(FEATURES & {"f16c", "neon"})
