// Every Node process of a test check loads this first.
'use strict';
if (!process.env.SCRUM_IN_TESTS && !process.versions.bun && !process.versions.deno && require('worker_threads').isMainThread) {
  const { keepShimFirst } = require('./report.cjs');
  const jest = require('./jest.cjs');
  const mocha = require('./mocha.cjs');
  keepShimFirst();
  require('./nodetest.cjs');
  require('./vitest.cjs');

  const Module = require('module');
  const load = Module._load;
  Module._load = function (request) {
    const loaded = load.apply(this, arguments);
    if (request === '@jest/core') return jest(loaded);
    if (/mocha(\.c?js)?$/.test(request)) mocha(loaded);
    return loaded;
  };
}
