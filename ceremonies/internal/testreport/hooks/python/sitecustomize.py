"""Every Python process of a test check loads this first."""
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


class AfterImport:
    """Hooks a runner once the module that runs its tests has been imported."""

    waiting = {"_pytest.config": "scrum_pytest", "unittest.runner": "scrum_unittest"}

    def find_spec(self, name, path=None, target=None):
        hook = self.waiting.pop(name, None)
        if hook is None:
            return None
        import importlib.util

        spec = importlib.util.find_spec(name)
        if spec is not None and hasattr(spec.loader, "__dict__") and not isinstance(spec.loader, type):
            execute = spec.loader.exec_module

            def exec_module(module):
                execute(module)
                if module.__name__ == name:
                    sys.path.insert(0, HERE)
                    try:
                        __import__(hook).install(module)
                    finally:
                        sys.path.remove(HERE)

            spec.loader.exec_module = exec_module
        return spec


sys.path[:] = [entry for entry in sys.path if entry != HERE]
if sys.version_info >= (3, 6) and not os.environ.get("SCRUM_IN_TESTS"):
    sys.meta_path.insert(0, AfterImport())

# This file hides the system's or the project's own, if there is one.
_this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = _this
