import fc from 'fast-check';

/** Seeded, so that a failure repeats. */
fc.configureGlobal({ seed: 20270102, numRuns: 300 });

export { fc };
