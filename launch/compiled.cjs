// Runs the hook's bundle from V8's code cache, which spares each tool call the time to compile it.
const fs = require('node:fs');
const path = require('node:path');
const { Script } = require('node:vm');

/**
 * V8 checks only the length of the source that a cache was made from, so the cache is named after the build's stamp,
 * which is the bundle's first line.
 * @param {string} folder @returns {{ source: string, cache: string }}
 */
function hookBundle(folder) {
  const code = fs.readFileSync(path.join(folder, 'hook.cjs'), 'utf8');
  const cache = path.join(folder, `hook-${code.slice(2, 34)}-${process.version}-${process.arch}.cache`);
  return { source: `(function(require,__dirname){${code}\n})`, cache };
}

/** Compiles every function now, where V8 would wait for its first call. @param {string} source @returns {Buffer} */
function compile(source) {
  const { setFlagsFromString } = require('node:v8');
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename: 'hook.cjs' });
  setFlagsFromString('--lazy'); // A cache is accepted only under the flags that it was saved with.
  return script.createCachedData();
}

/** @param {string} folder @returns {void} */
function runHook(folder) {
  process.exitCode = 1; // The gate exits with its answer. A bundle that just ends has given none.
  const { source, cache } = hookBundle(folder);
  const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
  new Script(source, { filename: 'hook.cjs', cachedData }).runInThisContext()(require, folder);
}

module.exports = { compile, hookBundle };
if (require.main === module) runHook(path.join(__dirname, '..', 'dist'));
