"""Without a GPU the kernels run under Triton's interpreter, which is chosen as they load."""

import os
from dataclasses import replace
from importlib.util import find_spec


def spare_the_interpreter_idle_work():
    from triton.runtime import interpreter

    # It would test every integer operation for overflow, and then drop the verdict.
    builder = interpreter.interpreter_builder
    builder.options = replace(builder.options, sanitize_overflow=builder.options.debug)

    # It would patch the whole language for every call. Nothing compiles here, so once will do.
    patch, patched = interpreter._patch_lang, set()

    def patch_for_good(function):
        if function.__module__ not in patched:
            patched.add(function.__module__)
            patch(function)
        return interpreter._LangPatchScope()

    interpreter._patch_lang = patch_for_good


if find_spec("torch") and find_spec("triton"):
    import torch

    if not torch.cuda.is_available():
        os.environ["TRITON_INTERPRET"] = "1"
        spare_the_interpreter_idle_work()
else:
    collect_ignore_glob = ["test_*.py"]
