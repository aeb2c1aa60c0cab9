import { test } from 'node:test';
import { assertEffects } from '../support/effects.ts';

test('the effects of hosting platforms', () => {
  assertEffects({
    'cloud.delete': [
      'heroku apps:destroy shop --confirm shop',
      'heroku ps:scale web=0',
      'vercel rm shop --yes',
      'netlify sites:delete',
      'fly volumes destroy vol_1',
      'railway down',
      'firebase functions:delete api',
      'supabase projects delete abc',
      'wrangler r2 bucket delete assets',
      'wrangler kv:namespace delete --binding A',
      'amplify delete',
      'dokku apps:destroy shop',
    ],
    'cloud.apply': [
      'npx vercel --prod',
      'netlify deploy --prod',
      'fly deploy',
      'firebase deploy --only hosting',
      'wrangler deploy',
      'stripe customers delete cus_1 --live',
    ],
    'db.destroy': [
      'heroku pg:reset DATABASE_URL',
      'supabase db reset --linked',
      'firebase firestore:delete --all-collections',
    ],
    'git.discard': [
      'heroku run -a shop git reset --hard',
      'fly ssh console -C "git reset --hard"',
      'railway run git clean -fd',
    ],
    harmless: [
      'heroku logs --tail -a shop',
      'heroku run bash',
      'vercel',
      'vercel build --prod',
      'netlify deploy',
      'fly status',
      'fly deploy -a shop-staging',
      'firebase emulators:start',
      'supabase db push --dry-run',
      'supabase migration new delete_old_rows',
      'supabase functions new delete-user',
      'wrangler deploy --dry-run',
      'wrangler dev',
      'stripe listen --forward-to localhost:3000',
    ],
  });
});
