// Listens to Mocha's runner, beside the project's own reporter.
'use strict';
const report = require('./report.cjs');

let hooked = false;
let owner;
let claimed = false;
// A test that has passed may still fail, by an error that it leaves behind.
const passed = new Set();

// A Mocha that a test makes in this process is none of the check's.
function isOwn(mocha) {
  if (!owner && (claimed || !process.env.SCRUM_IN_TESTS)) {
    owner = mocha;
    claimed = true;
    report.claim();
    report.begin();
  }
  return mocha === owner;
}

function place(test) {
  const source = test.file || (test.parent && test.parent.file);
  const file = source ? report.relative(source) : '';
  return { file, suite: [file, ...test.titlePath().slice(0, -1)].filter(Boolean) };
}

function narrow(suite, chosen) {
  suite.tests = suite.tests.filter((test) => chosen.some(({ File, Name }) => Name === test.title && File === place(test).file));
  suite.suites.forEach((inner) => narrow(inner, chosen));
}

// What is broken is a hook, which stands for its suite.
function record(test, status, message) {
  const { file, suite } = place(test);
  report.record('mocha', file, suite, status === 'broken' ? '' : test.title, status, message);
}

function listen(runner) {
  let ended = 0;
  runner.on('pass', (test) => passed.add(test));
  runner.on('pending', (test) => record(test, 'skipped'));
  runner.on('fail', (test, error) => {
    passed.delete(test);
    record(test, test.type === 'test' ? 'failed' : 'broken', report.describe(error));
  });
  runner.on('test end', () => ended++);
  runner.on('end', () => {
    if (ended >= runner.total) report.end();
    owner = undefined;
  });
}

module.exports = (Mocha) => {
  if (hooked || typeof Mocha !== 'function' || !Mocha.Runner || !Mocha.prototype.loadFiles) return;
  hooked = true;
  process.on('exit', () => passed.forEach((test) => record(test, 'passed')));
  const { run, loadFiles, loadFilesAsync } = Mocha.prototype;

  function watchLoading(mocha) {
    let file = '';
    if (!isOwn(mocha)) return () => {};
    mocha.suite.on('pre-require', (context, loading) => (file = loading ? report.relative(loading) : ''));
    return (error) => report.record('mocha', file, [file], '', 'broken', report.describe(error));
  }

  Mocha.prototype.loadFiles = function () {
    const failed = watchLoading(this);
    try {
      return loadFiles.apply(this, arguments);
    } catch (error) {
      failed(error);
      throw error;
    }
  };

  if (loadFilesAsync) {
    Mocha.prototype.loadFilesAsync = function () {
      const failed = watchLoading(this);
      return loadFilesAsync.apply(this, arguments).catch((error) => {
        failed(error);
        throw error;
      });
    };
  }

  Mocha.prototype.run = function () {
    const own = isOwn(this);
    const runner = run.apply(this, arguments); // The tests begin on a later tick.
    if (own) {
      const chosen = report.chosen('mocha');
      if (chosen) {
        narrow(this.suite, chosen);
        runner.total = this.suite.total();
        if (runner._opts) runner._opts.failZero = false;
      }
      listen(runner);
    }
    return runner;
  };
};
