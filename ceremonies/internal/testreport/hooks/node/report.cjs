// What the hooks of all the runners share. Tests may replace these functions later.
'use strict';
const { appendFileSync, readFileSync } = require('fs');
const path = require('path');
const { stringify } = JSON;

const hooks = path.join(__dirname, '../..');
const bin = path.join(hooks, 'bin');
const settings = JSON.parse(readFileSync(path.join(hooks, 'settings.json'), 'utf8'));

function write(record) {
  try {
    appendFileSync(path.join(hooks, 'results.jsonl'), stringify(record) + '\n');
  } catch (error) {
    // A run whose end is not on record counts as partial.
  }
}

const otherPaths = (paths) => (paths || '').split(':').filter((dir) => dir !== bin);

// A script may replace NODE_OPTIONS, and the shim then puts this hook back.
// Yarn and npm put directories with a node of their own ahead of it.
exports.keepShimFirst = () => {
  process.env.PATH = [bin, ...otherPaths(process.env.PATH)].join(':');
  const { prototype } = require('child_process').ChildProcess;
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    if (options && options.envPairs) {
      const first = (pair) => 'PATH=' + [bin, ...otherPaths(pair.slice('PATH='.length))].join(':');
      options.envPairs = options.envPairs.map((pair) => (pair.startsWith('PATH=') && pair.includes(bin) ? first(pair) : pair));
    }
    return spawn.apply(this, arguments);
  };
};

// claim takes the hooks out of the environment, since a runner that a test starts is none of the check's.
exports.claim = () => {
  const { env } = process;
  env.SCRUM_IN_TESTS = '1';
  env.PATH = otherPaths(env.PATH).join(':');
  env.NODE_OPTIONS = (env.NODE_OPTIONS || '').replace(settings.Preload, '').trim();
  if (!env.NODE_OPTIONS) delete env.NODE_OPTIONS;
};

exports.begin = () => write({ Event: 'begin' });
// end is for a runner that has left no test out.
exports.end = () => write({ Event: 'end' });

exports.relative = (file) => path.relative(settings.Root, file);

// chosen returns the runner's tests that are to run, or null for all.
exports.chosen = (runner) => settings.Only && settings.Only.filter((test) => test.Runner === runner);
exports.filesOf = (tests) => [...new Set(tests.map((test) => path.join(settings.Root, test.File)))];
exports.escape = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
exports.patternOf = (tests) => `(?:${tests.map((test) => exports.escape(test.Name)).join('|') || '(?!)'})$`;

exports.describe = (error) => {
  if (!error || typeof error.message !== 'string') return String(error);
  // An error from another process may have its type only in its stack.
  const [type = error.name || 'Error'] = /^\w+Error\b/.exec(error.stack) || [];
  return `${type}: ${error.message}`;
};

exports.isMissingModule = (message) => /^\w*Error.*: (Cannot find (module|package)|Failed to (load url|resolve import))/.test(message);

exports.record = (Runner, File, Suite, Name, Status, message = '') => {
  if (Status === 'failed' && exports.isMissingModule(message)) Status = 'broken';
  write({ Runner, File, Suite: Suite.join(' > '), Name, Status, Message: message.slice(0, 8000) });
};
