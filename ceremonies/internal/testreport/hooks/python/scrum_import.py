"""Hooks a runner once the module that runs its tests has been imported. sitecustomize provides load."""
import sys


class AfterImport:
    waiting = {"_pytest.config": "scrum_pytest", "unittest.runner": "scrum_unittest"}

    def find_spec(self, name, path=None, target=None):
        hook = self.waiting.pop(name, None)
        if hook is None:
            return None
        from importlib.machinery import SourceFileLoader
        from importlib.util import find_spec

        class Loader(SourceFileLoader):
            def exec_module(self, module):
                super().exec_module(module)
                if "scrum_report" not in sys.modules:
                    load("scrum_report")
                load(hook).install(module)

        spec = find_spec(name)
        if spec is not None and type(spec.loader) is SourceFileLoader:
            spec.loader = Loader(name, spec.origin)
        return spec


sys.meta_path.insert(0, AfterImport())
