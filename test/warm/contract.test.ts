/** The gate's own suites again, with each tool call handed to a resident gate. */
import { Scratch } from '../support/scratch.ts';

Scratch.warm = true;
for (const suite of ['verdicts', 'states', 'bad-input', 'privacy', 'ledger-faults', 'repository', 'session']) {
  await import(`../gate/${suite}.test.ts`);
}
