import assert from 'node:assert/strict';
import { test } from 'node:test';
import { world } from '../review/support.ts';
import { launchBrowser, needsBrowser, visit } from './support.ts';

test('a team’s reviewer sees a shared input and approves it, and its asker cannot', needsBrowser(), async (t) => {
  const { dev, server, key, reviewKey, held, attempt } = await world(t, 'team');
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const id = await held('deploy prod');
  async function signedIn(credential) {
    const page = await visit(browser, `${server.url}/console`);
    await page.getByLabel('Your key').fill(credential);
    await page.getByRole('button', { name: 'Sign in', exact: true }).click();
    return page;
  }
  async function approve(page) {
    await page.getByText('deploy prod').waitFor();
    for (const name of ['Approve', 'Confirm approval']) await page.getByRole('button', { name, exact: true }).click();
  }

  const page = await signedIn(reviewKey);
  await page.getByText('has not shared it').waitFor();
  await dev.ok(['review', 'share', id, '--yes']);

  const askers = await signedIn(await key('dana', 'review'));
  await approve(askers);
  await askers.getByRole('alert').waitFor();
  assert.equal(await held('deploy prod'), id);

  await page.reload();
  await approve(page);
  await page.getByText('Nothing awaits review').waitFor();
  assert.equal((await attempt('deploy prod')).answer, 'pass');
  assert.deepEqual(page.problems, []);
});
