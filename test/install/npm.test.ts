import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { inTerminal, needsClaude } from '../support/host.ts';
import { assertGoverns, needsNode22, npmAccess, outputOf, publishedRepository } from '../support/installation.ts';
import { copyCheckout } from '../support/package-copy.ts';
import { Scratch, scratchFolder } from '../support/scratch.ts';

describe('npm install -g', needsNode22, () => {
  const cache = scratchFolder();

  function newUser() {
    const prefix = scratchFolder();
    const scratch = new Scratch({ root: join(prefix, 'lib', 'node_modules', 'loopgrid-claude-code') });
    const env = { ...npmAccess(scratch.home), npm_config_cache: cache };
    const npm = async (...args: string[]) => outputOf(await inTerminal(scratch, 'npm', args, { env }));
    const loopgrid = (...args: string[]) => inTerminal(scratch, join(prefix, 'bin', 'loopgrid'), args, { env });

    /** The only install script that does real work compiles SQLite for Node 20, so scripts are left out. */
    async function installAndUse(source: string) {
      await npm('install', '--global', '--prefix', prefix, '--ignore-scripts', source);
      assert.deepEqual(
        ['dist', 'test', 'tools'].filter((name) => existsSync(join(scratch.root, name))),
        [],
      );
      outputOf(await loopgrid('enable', 'enforce'));
      await assertGoverns(scratch, loopgrid, { env });
      if (!needsClaude.skip) assert.match(outputOf(await loopgrid('doctor')), /ok +plugin +loopgrid@loopgrid/);
    }
    return { scratch, npm, installAndUse };
  }

  test('of the packed tarball governs a project', async () => {
    const { scratch, npm, installAndUse } = newUser();
    const tarball = (await npm('pack', '--silent', copyCheckout())).trim();
    await installAndUse(join(scratch.project, tarball));
  });

  test('of a git URL governs a project', async (t) => {
    const repository = await publishedRepository();
    t.after(repository.close);
    await newUser().installAndUse(`git+${repository.url}`);
  });
});
