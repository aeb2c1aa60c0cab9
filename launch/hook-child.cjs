// Runs one point of a local lifecycle hook. The request is on standard input, and the reply goes to descriptor 3:
// a line that says it loaded, then a line with its answer.
const { readFileSync, writeSync } = require('node:fs');
const { Worker } = require('node:worker_threads');

/** @param {object} message @returns {void} */
function send(message) {
  const line = Buffer.from(`${JSON.stringify(message, keepWrongTypes)}\n`);
  for (let sent = 0; sent < line.length; ) sent += writeSync(3, line, sent);
}

/** JSON would drop these, and `proceed: isOpen` would pass for no decision. @param {string} _ @param {unknown} value */
function keepWrongTypes(_, value) {
  return ['function', 'symbol', 'bigint'].includes(typeof value) ? [] : value;
}

/** @param {(specifier: string) => Promise<Record<string, any>>} load Resolves against the working folder. */
module.exports = async (load) => {
  const { specifier, points, needed, context, timeoutMs } = JSON.parse(readFileSync(0, 'utf8'));
  // Ends a spinning hook even if the gate was killed first.
  new Worker(`setTimeout(() => process.kill(process.pid, 'SIGKILL'), ${timeoutMs + 1000})`, { eval: true }).unref();
  try {
    const hook = await load(specifier);
    const lacks = (/** @type {string} */ point) => typeof hook[point] !== 'function';
    const missing = needed.find(lacks) ?? (points.every(lacks) ? 'any point' : undefined);
    if (missing) throw new Error(`no export is named after ${missing}`);
    send({ loaded: true });
    send({ answer: context && !lacks(context.point) ? await hook[context.point](context) : null });
  } catch (error) {
    send({ error: String(error instanceof Error ? error.message : error) });
  }
  process.exit(0);
};
