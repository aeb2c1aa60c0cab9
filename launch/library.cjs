// The package's entry. Importing it builds nothing; the first call does, if need be.
exports.verifyBundle = async (bundle, options) =>
  require(`${require('./build.cjs').ensureBuilt()}/library.cjs`).verifyBundle(bundle, options);
exports.serveHook = async (hook, options) =>
  require(`${require('./build.cjs').ensureBuilt()}/lifecycle.cjs`).serveHook(hook, options);
