"""A plugin for pytest. With xdist it runs in the controller."""
import os
import re

from scrum_report import Report, relative


def install(module):
    get_config = module.get_config

    def with_plugin(*args, **kwargs):
        config = get_config(*args, **kwargs)
        report = Report.claim("pytest")
        if report:
            plugin = Plugin(config, report)
            config.pluginmanager.register(plugin, "scrum")
            config.add_cleanup(lambda: report.close(plugin.whole))
        return config

    module.get_config = with_plugin


def hook(**options):
    """Does what pytest.hookimpl does, which cannot be imported yet."""
    import pluggy

    return pluggy.HookimplMarker("pytest")(**options)


def message_of(result):
    crash = getattr(result.longrepr, "reprcrash", None)
    raised = re.findall(r"^E +(\w[\w.]*(?:: .*)?)$", str(result.longrepr), re.M)
    message = crash.message if crash else raised[-1] if raised else str(result.longrepr)
    return "AssertionError: " + message if message.startswith("assert ") else message


class Plugin:
    def __init__(self, config, report):
        self.config, self.report = config, report
        self.outcomes = {}
        self.whole = False

    def place(self, nodeid):
        """Returns a test's file, suite and name."""
        path, _, inner = nodeid.partition("::")
        bare, bracket, parameters = inner.partition("[")
        *classes, name = bare.split("::")
        root = getattr(self.config, "rootpath", None) or self.config.rootdir
        suite = "::".join([self.config.cwd_relative_nodeid(path)] + classes)
        if getattr(self.config.option, "xmlpath", None):  # as in the project's own JUnit report
            suite = ".".join([re.sub(r"\.py$", "", path).replace("/", ".")] + classes)
        return relative(os.path.join(str(root), path)), suite, name + bracket + parameters

    @hook(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config):
        if self.report.chosen is not None:
            early_config.known_args_namespace.cov_fail_under = 0
        _, error, _ = (yield).excinfo or (None, None, None)
        if type(error).__name__ == "ConftestImportFailure":
            file, cause = relative(str(error.path)), error.__cause__ or error
            self.report.record(file, file, "", "broken", type(cause).__name__ + ": " + str(cause))

    @hook(hookwrapper=True)
    def pytest_cmdline_main(self, config):
        config.option.continue_on_collection_errors = True
        if self.report.chosen is not None:
            config.option.cov_fail_under = 0
            if hasattr(config.option, "numprocesses"):
                config.option.numprocesses = 0
        yield

    @hook(hookwrapper=True)
    def pytest_make_collect_report(self, collector):
        file = relative(str(getattr(collector, "path", None) or collector.fspath))
        is_module = any(kind.__name__ == "Module" for kind in type(collector).__mro__) and not file.endswith("__init__.py")
        if self.report.chosen is not None and is_module and all(file != chosen for chosen, _ in self.report.chosen):
            collector.collect = list
        yield

    @hook(trylast=True)
    def pytest_collection_modifyitems(self, items):
        if self.report.chosen is not None:
            items[:] = [item for item in items if self.place(item.nodeid)[::2] in self.report.chosen]

    def pytest_collectreport(self, report):
        if report.failed:
            self.report.record(*self.place(report.nodeid)[:2], "", "broken", message_of(report))
        elif report.skipped:
            self.report.record(*self.place(report.nodeid)[:2], "", "skipped")

    def pytest_runtest_logreport(self, report):
        is_subtest = hasattr(report, "context")
        status, message = self.outcomes.pop(report.nodeid, ("", ""))
        if status == "failed":
            pass
        elif report.failed:
            status, message = "failed", message_of(report)
        elif not is_subtest and (report.skipped or hasattr(report, "wasxfail")):
            status = "skipped"
        elif not is_subtest and report.passed and report.when == "call":
            status = "passed"
        # A worker of xdist that crashes has no teardown.
        if report.when in ("setup", "call"):
            self.outcomes[report.nodeid] = status, message
        elif status:
            self.report.record(*self.place(report.nodeid), status, message)

    def pytest_sessionfinish(self, session):
        if self.report.chosen is not None and session.exitstatus == 5:  # no tests were collected
            session.exitstatus = 0
        self.whole = session.exitstatus in (0, 1) and not session.shouldfail and not session.shouldstop
