import sys

import pytest
from processes import run_python


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_damaged_tables_and_models_are_read_or_refused():
    process = run_python("import runpy; runpy.run_module('fuzz', run_name='__main__')", 400, 1)
    succeeded, refused, failed = (int(word) for word in process.stdout.split() if word.isdigit())
    assert failed == 0
    assert min(succeeded, refused) > 50
