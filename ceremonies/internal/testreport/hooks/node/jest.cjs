// Wraps runCLI, which Jest's own command and those built on it all call.
'use strict';
const report = require('./report.cjs');

const statuses = { passed: 'passed', failed: 'failed' };

function narrow(argv, chosen) {
  Object.assign(argv, { passWithNoTests: true, coverage: false, collectCoverage: false });
  argv.testNamePattern = argv.testNamePattern || report.patternOf(chosen);
  if (!argv.runTestsByPath && !argv.findRelatedTests && !argv.shard) {
    argv._ = chosen.length ? report.filesOf(chosen).map((file) => `^${report.escape(file)}$`) : ['(?!)'];
    delete argv.testPathPattern;
    delete argv.testPathPatterns;
  }
}

function recordFile({ testFilePath, testResults, testExecError, failureMessage }) {
  const file = report.relative(testFilePath);
  for (const test of testResults) {
    const [message = ''] = test.status === 'failed' ? test.failureMessages : [];
    report.record('jest', file, [file, ...test.ancestorTitles], test.title, statuses[test.status] || 'skipped', message.split(/\n\s+at /)[0]);
  }
  if (testExecError) {
    const { message, stack } = testExecError;
    const [, syntaxError] = /^\s*(SyntaxError: .*)/m.exec(failureMessage) || [];
    report.record('jest', file, [file], '', 'broken', syntaxError || (message ? report.describe(testExecError) : String(stack)));
  }
}

module.exports = (core) => {
  async function runCLI(argv, projects) {
    if (process.env.SCRUM_IN_TESTS || argv.listTests || argv.showConfig || argv.clearCache) return core.runCLI(argv, projects);
    report.claim();
    report.begin();
    argv.bail = 0; // Jest bails by ending the process, before it returns any result.
    const chosen = report.chosen('jest');
    if (chosen) narrow(argv, chosen);
    const run = await core.runCLI(argv, projects);
    run.results.testResults.forEach(recordFile);
    if (!run.results.wasInterrupted) report.end();
    return run;
  }
  return { __esModule: true, ...core, runCLI };
};
