// Adds a reporter to Vitest's command line.
'use strict';
const { realpathSync } = require('fs');
const path = require('path');
const report = require('./report.cjs');

const statuses = { pass: 'passed', fail: 'failed', skip: 'skipped', todo: 'skipped' };

function recordTask(task, file, suite) {
  const { state = task.mode, errors = [] } = task.result || {};
  const message = errors.length ? report.describe(errors[0]) : '';
  if (!task.tasks) {
    if (statuses[state]) report.record('vitest', file, suite, task.name, statuses[state], message);
    return;
  }
  const inner = task.filepath ? suite : [...suite, task.name];
  if (message) report.record('vitest', file, inner, '', 'broken', message);
  // The tests behind a hook that failed are marked as skipped, and were not.
  const ran = task.tasks.filter(({ result }) => !message || (result && result.state !== 'skip'));
  ran.forEach((child) => recordTask(child, file, inner));
}

exports.Reporter = class {
  onInit(vitest) {
    this.vitest = vitest;
  }

  // Vitest 3 calls both this and onFinished, the later ones only this.
  onTestRunEnd() {
    const { vitest } = this;
    if (!vitest) return;
    this.vitest = undefined;
    for (const task of vitest.state.getFiles()) {
      const file = report.relative(task.filepath);
      recordTask(task, file, [file]);
    }
    const unhandled = vitest.state.getUnhandledErrors().length > 0 && !vitest.config.dangerouslyIgnoreUnhandledErrors;
    if (!unhandled && !(vitest.config.bail && vitest.state.getCountOfFailedTests() > 0)) report.end();
  }

  onFinished() {
    this.onTestRunEnd();
  }
};

function isVitestRun([, program, ...args]) {
  try {
    const script = path.basename(program) === 'vitest' ? realpathSync(program) : program;
    return script.endsWith('/vitest/vitest.mjs') && !/^(bench|init|list)$/.test(args[0]);
  } catch (error) {
    return false;
  }
}

if (isVitestRun(process.argv)) {
  report.claim();
  report.begin();
  const rest = process.argv.includes('--') ? process.argv.splice(process.argv.indexOf('--')) : [];
  const has = (flag) => process.argv.some((arg) => flag.test(arg));
  const chosen = report.chosen('vitest');
  if (chosen) {
    process.argv = process.argv.filter((arg) => !/^--(no-)?(coverage(\.enabled)?|passWithNoTests|pass-with-no-tests)(=.*)?$/.test(arg));
    process.argv.push('--passWithNoTests=true', '--coverage.enabled=false');
    if (!has(/^(-t|--testNamePattern|--test-name-pattern)/)) process.argv.push(`--testNamePattern=${report.patternOf(chosen)}`);
    if (!has(/^(related|--shard.*)$/)) process.argv.push(...(chosen.length ? report.filesOf(chosen) : [__filename]));
  }
  if (!has(/^--reporter/)) process.argv.push('--reporter=default');
  process.argv.push(`--reporter=${path.join(__dirname, 'vitest.mjs')}`, ...rest);
  globalThis[Symbol.for('scrum.vitest')] = exports.Reporter;
}
