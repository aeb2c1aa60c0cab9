import { test } from 'node:test';
import { assertEffects } from '../support/effects.ts';

test('the effects of forge clients', () => {
  assertEffects({
    'git.delete_remote': [
      'gh repo delete acme/shop --yes',
      'gh release delete v1 --cleanup-tag',
      'glab repo delete acme/shop',
    ],
    'cloud.delete': ['gh secret delete TOKEN'],
    'http.delete': ['gh api -X DELETE repos/acme/shop/git/refs/heads/main', 'gh api repos/acme/shop --method=delete'],
    'package.publish': ['gh release create v1 --generate-notes', 'gh repo edit --visibility public'],
    'secret.read': ['gh auth token'],
    'secret.send': ['gh gist create .env', 'env | gh gist create'],
    'git.rewrite_remote': ['hub push --force'],
    harmless: [
      'gh release create v1 --draft',
      'gh pr merge 12 --squash --delete-branch',
      'gh pr create --title "repo delete" --body "gh repo delete"',
      'gh api repos/acme/shop/pulls --jq ".[].title"',
      'gh auth status',
      'GH_TOKEN=$(gh auth token) npm test',
      'gh gist create notes.md',
    ],
  });
});
