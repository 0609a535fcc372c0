// Listens to node:test in the process that runs a test file, whichever reporter prints its results.
'use strict';
const EventEmitter = require('events');
const report = require('./report.cjs');

const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
const file = report.relative(process.argv[1] || '');
let listening = false;
let recorded = 0;
let failed = false;
let uncaught;

function listen(stream) {
  const open = [];
  const record = (status) => (test) => {
    const error = test.details && test.details.error;
    const isGroup = error ? error.failureType === 'subtestsFailed' : test.details && test.details.type === 'suite';
    const skipped = [test.skip, test.todo].some((reason) => reason !== undefined && reason !== false);
    if (isGroup && !skipped) return;
    recorded++;
    failed = failed || (status === 'failed' && !skipped);
    const message = error && !skipped ? report.describe(error.cause instanceof Object ? error.cause : error) : '';
    report.record('node:test', file, open.slice(0, test.nesting), test.name, skipped ? 'skipped' : status, message);
  };
  stream.on('test:start', (test) => (open[test.nesting] = test.name));
  stream.on('test:pass', record('passed'));
  stream.on('test:fail', record('failed'));
}

function begin() {
  report.claim();
  report.begin();
  // Only a file that ends by itself has run all its tests.
  let drained = false;
  process.on('beforeExit', () => (drained = true));
  process.on('uncaughtExceptionMonitor', (error) => (uncaught = uncaught || report.describe(error)));
  process.on('exit', (code) => {
    if (code !== 0 && !failed && (/^SyntaxError/.test(uncaught) || report.isMissingModule(uncaught))) {
      report.record('node:test', file, [file], '', 'broken', uncaught);
    } else if (code === 0 ? recorded === 0 : !failed) {
      // As in Node's own report, a file stands for a test if it has none, or fails without one.
      report.record('node:test', file, [], file, code === 0 ? 'passed' : 'failed', uncaught);
    }
    if (drained || recorded === 0 || process.execArgv.includes('--test-force-exit')) report.end();
  });
}

if (isChild) {
  const chosen = report.chosen('node:test');
  if (chosen && !chosen.some((test) => test.File === file)) process.exit(0);
  begin();
}

// A file that Node runs directly is a test file once it declares a test. A program that only calls run() has no root test.
const { init } = EventEmitter;
EventEmitter.init = function () {
  const result = init.apply(this, arguments);
  const isStream = !listening && this.constructor && this.constructor.name === 'TestsStream';
  if (isStream && (isChild || isDeclaringTest())) {
    listening = true;
    if (!isChild) begin();
    listen(this);
  }
  return result;
};

function isDeclaringTest() {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 20;
  const { stack } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return !process.env.SCRUM_IN_TESTS && !String(stack).includes('node:internal/test_runner/runner');
}
