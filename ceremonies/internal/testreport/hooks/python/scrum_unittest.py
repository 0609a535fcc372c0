"""Listens to the result of unittest's text runner, which Django's uses too."""
import os
import re
import sys
import traceback

from scrum_report import Report, relative


def install(module):
    run = module.TextTestRunner.run

    def run_and_report(runner, tests):
        report = Report.claim("unittest")
        if not report:
            return run(runner, tests)
        make_result, whole = runner._makeResult, False
        runner._makeResult = lambda: listen(make_result(), report)
        try:
            if report.chosen is not None:
                narrow(tests, report.chosen)
            result = run(runner, tests)
            whole = not result.shouldStop
            return result
        finally:
            del runner._makeResult
            report.close(whole)

    module.TextTestRunner.run = run_and_report


def file_of(module):
    file = getattr(sys.modules.get(module), "__file__", None)
    paths = (os.path.join(entry, *module.split(".")) + end for entry in sys.path for end in (".py", "/__init__.py"))
    file = file or next(filter(os.path.exists, paths), None)
    return relative(os.path.abspath(file)) if file else ""


def place(test):
    """Returns a test's file, suite and name. What stands for a module or a class has no name."""
    kind = type(test)
    if kind.__module__ == "unittest.loader":
        file = file_of(test._testMethodName)
        return file, file or test._testMethodName, ""
    if kind.__name__ == "_ErrorHolder":
        fixture, _, owner = test.id().rstrip(")").partition(" (")
        module, _, name = owner.rpartition(".") if "Class" in fixture else (owner, "", "")
        file = file_of(module)
        return file, "::".join(filter(None, [file or module, name])), ""
    if kind.__module__ in ("doctest", "unittest.case"):
        return "", kind.__name__, re.sub(r".*/", "", test.id())
    file = file_of(kind.__module__)
    return file, (file or kind.__module__) + "::" + kind.__name__, getattr(test, "_testMethodName", None) or test.id()


def narrow(suite, chosen):
    def keep(test):
        if hasattr(test, "_tests"):
            return narrow(test, chosen) or True
        file, _, name = place(test)
        return (file, name) in chosen or not name and any(file == other or file.endswith("__init__.py") for other, _ in chosen)

    if hasattr(suite, "_tests"):
        suite._tests = [test for test in suite._tests if keep(test)]


def message_of(test, error):
    if not error:
        return "unexpected success"
    message = "".join(traceback.format_exception_only(*error[:2])).strip()
    # The loader quotes the traceback of a module that it cannot import.
    return message.splitlines()[-1] if type(test).__module__ == "unittest.loader" else message


def listen(result, report):
    outcomes = {}

    def note(test, status, message=""):
        file, suite, name = place(test)
        if not name:
            report.record(file, suite, name, "broken" if status == "failed" else status, message)
        elif outcomes.get(id(test), ("",))[0] != "failed":
            outcomes[id(test)] = status, message

    def fail(test, error=None):
        note(test, "failed", message_of(test, error))

    def stop(test):
        if id(test) in outcomes:
            report.record(*place(test), *outcomes.pop(id(test)))

    def skip(test, reason):
        if hasattr(test, "test_case"):  # a subtest, after which its test is not reported
            note(test.test_case, "passed")
        else:
            note(test, "skipped")

    def wrap(name, listener):
        method = getattr(result, name)

        def listened(*args):
            listener(*args)
            return method(*args)

        setattr(result, name, listened)

    wrap("addSuccess", lambda test: note(test, "passed"))
    wrap("addSubTest", lambda test, subtest, error: error and fail(test, error))
    wrap("addExpectedFailure", lambda test, error: note(test, "skipped"))
    wrap("addSkip", skip)
    wrap("stopTest", stop)
    for name in "addFailure", "addError", "addUnexpectedSuccess":
        wrap(name, fail)
    return result
