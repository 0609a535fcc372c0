"""What the hooks of pytest and unittest share. sitecustomize provides HERE."""
import json
import os
import re

HOOKS = os.path.dirname(HERE)
with open(os.path.join(HOOKS, "settings.json"), encoding="utf-8") as settings_file:
    SETTINGS = json.load(settings_file)
LOAD_ERROR = re.compile(r"(ModuleNotFound|Import|Syntax|Indentation)Error\b")


class Report:
    """The results of one run. It holds what it needs, since tests may replace any function."""

    def __init__(self, runner):
        self.runner = runner
        self.encode = json.JSONEncoder().encode
        self.file = open(os.path.join(HOOKS, "results.jsonl"), "ab", buffering=0)
        only = SETTINGS["Only"]
        # The tests that are to run, or None for all.
        self.chosen = only and {(test["File"], test["Name"]) for test in only if test["Runner"] == runner}
        self.write(Event="begin")

    @classmethod
    def claim(cls, runner):
        """Returns None for a runner that a test has started."""
        if os.environ.get("SCRUM_IN_TESTS"):
            return None
        os.environ["SCRUM_IN_TESTS"] = "1"
        for name, ours in ("PATH", os.path.join(HOOKS, "bin")), ("PYTHONPATH", HERE):
            others = [entry for entry in os.environ.pop(name, ours).split(":") if entry != ours]
            if others:
                os.environ[name] = ":".join(others)
        return cls(runner)

    def write(self, **record):
        self.file.write(self.encode(record).encode() + b"\n")

    def record(self, file, suite, name, status, message=""):
        if status == "failed" and LOAD_ERROR.match(message):
            status = "broken"
        self.write(Runner=self.runner, File=file, Suite=suite, Name=name, Status=status, Message=message[:8000])

    def close(self, whole):
        if whole:
            self.write(Event="end")
        self.file.close()
        os.environ.pop("SCRUM_IN_TESTS", None)


def relative(path):
    path = os.path.normpath(path)
    root = SETTINGS["Root"] + "/"
    return path[len(root):] if path.startswith(root) else ""
