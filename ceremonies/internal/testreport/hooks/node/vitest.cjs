// Listens to what Vitest tells its reporters. A --reporter of our own would replace those of the project's configuration.
'use strict';
const { readdirSync, realpathSync } = require('fs');
const path = require('path');
const { pathToFileURL } = require('url');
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

function recordRun({ state, config }) {
  for (const task of state.getFiles()) {
    const file = report.relative(task.filepath);
    recordTask(task, file, [file]);
  }
  const unhandled = state.getUnhandledErrors().length > 0 && !config.dangerouslyIgnoreUnhandledErrors;
  if (!unhandled && !(config.bail && state.getCountOfFailedTests() > 0)) report.end();
}

function listen({ prototype }) {
  const tellReporters = prototype.report;
  let running;
  prototype.report = function (event) {
    if (event === 'onInit' && !running) running = this;
    // Vitest 3 sends both events, the later versions only the first, the earlier ones only the second.
    if ((event === 'onTestRunEnd' || event === 'onFinished') && this === running) {
      running = undefined;
      recordRun(this);
    }
    return tellReporters.apply(this, arguments);
  };
}

// attach listens to the class Vitest of the package in dir. No public module exports it.
async function attach(dir) {
  if (parseInt(require(path.join(dir, 'package.json')).version, 10) < 3) {
    globalThis[Symbol.for('scrum.vitest')] = listen;
    require('module').register('./vitest.mjs', pathToFileURL(__filename));
    return;
  }
  const chunks = path.join(dir, 'dist/chunks');
  const chunk = readdirSync(chunks).find((name) => /^cli-api\..*js$/.test(name));
  await new Promise(setImmediate); // The other preloads go first.
  const exported = await import(pathToFileURL(path.join(chunks, chunk)));
  listen(Object.values(exported).find((value) => value && value.name === 'Vitest'));
}

// vitestScript returns the path of Vitest's program, if the command line runs tests with it.
function vitestScript([, program, ...args]) {
  try {
    const script = path.basename(program) === 'vitest' ? realpathSync(program) : program;
    return script.endsWith('/vitest/vitest.mjs') && !/^(bench|init|list)$/.test(args[0]) ? script : null;
  } catch (error) {
    return null;
  }
}

const script = vitestScript(process.argv);
if (script) {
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
  process.argv.push(...rest);
  attach(path.dirname(script)).catch(() => {
    // The tests run all the same, with no results on record.
  });
}
