// Runs one of the bundles, building them first if need be: `node start.cjs <bundle> [arguments]`.
// This folder is JavaScript because it has to run before anything is built.

/** @param {string} bundle */
function start(bundle) {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19) || major === 21) {
    fail(`Node ${process.versions.node} is not supported. Install Node 22 or later, or 20.19.`);
  }
  /** @type {string} */
  let folder;
  try {
    folder = require('./build.cjs').ensureBuilt();
  } catch (error) {
    const cause = String(error instanceof Error ? error.message : error)
      .replace(/\nRequire stack:.*/s, '')
      .split('\n', 2)
      .join(' ');
    fail(
      `the plugin could not be built (${cause}). Run \`npm install\` in ${require('node:path').dirname(__dirname)}.`,
    );
  }
  require(`${folder}/${bundle}.cjs`);
}

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(`loopgrid: ${message}`);
  process.exit(1);
}

module.exports = { start };
if (require.main === module) start(process.argv.splice(2, 1).join());
