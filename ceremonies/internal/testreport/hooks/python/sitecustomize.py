"""Every Python process of a test check loads this first."""
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
# The hooks run under names that are no file's, so that coverage does not count them as the project's code.
LOADER = """
def load(name):
    module = sys.modules[name] = type(sys)(name)
    module.HERE, module.load = HERE, load
    with open(HERE + "/" + name + ".py", "rb") as source:
        exec(compile(source.read(), "<" + name + ">", "exec"), vars(module))
    return module

load("scrum_import")
"""

sys.path[:] = [entry for entry in sys.path if entry != HERE]
if sys.version_info >= (3, 6) and not os.environ.get("SCRUM_IN_TESTS"):
    exec(LOADER, {"sys": sys, "HERE": HERE})

# This file hides the system's or the project's own, if there is one.
_this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = _this
