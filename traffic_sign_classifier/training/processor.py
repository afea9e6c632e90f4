"""What this machine's processor can do."""

import os
from pathlib import Path


def has_bfloat16() -> bool:
    """Whether oneDNN will use bfloat16 instructions. Emulated, they are slower than float32."""
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA") or "ALL"
    allowed = any(word in limit.upper() for word in ("ALL", "DEFAULT", "BF16", "FP16", "AMX"))
    uses_onednn = os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1"
    linux_cpu = Path("/proc/cpuinfo")
    return allowed and uses_onednn and linux_cpu.exists() and "avx512_bf16" in linux_cpu.read_text()
