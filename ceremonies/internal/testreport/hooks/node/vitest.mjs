// A module loader that hands the class Vitest to vitest.cjs, for the versions that export it nowhere.
const handOver = "\nif (typeof Vitest === 'function') globalThis[Symbol.for('scrum.vitest')](Vitest);";

export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  return /\/vitest\/dist\/\w+\/cli-api\./.test(url) ? { ...loaded, source: loaded.source + handOver } : loaded;
}
