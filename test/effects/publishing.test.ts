import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertEffects } from '../support/effects.ts';

// The families import one another in a cycle, which must be entered through the classifier.
const publishing = await import('../../src/effects/programs/publishing.ts');
const { matches } = await import('../../src/effects/programs/table.ts');

test('the effects of publishing tools', () => {
  assertEffects({
    'package.publish': [
      'cargo +stable publish -p core',
      'cargo yank --version 1.0.0',
      'twine upload dist/*',
      'gem push shop-1.gem',
      'nuget push a.nupkg',
      'sbt clean publishSigned',
      'npx lerna publish from-git',
      'npx changeset publish',
      'npx semantic-release',
      'npx @vscode/vsce publish',
      'goreleaser release --clean',
      'pod trunk push',
      'dart pub publish --force',
      'fastlane ios release',
      'eas submit -p ios',
    ],
    harmless: [
      'cargo publish --dry-run',
      'cargo build --release',
      'cargo test publish',
      'twine check dist/*',
      'sbt publishLocal',
      'npx changeset version',
      'npx semantic-release --dry-run',
      'goreleaser release --snapshot --clean',
      'goreleaser check',
      'dart pub get',
      'fastlane test',
      'eas build --profile preview',
    ],
  });
});

test('the publishing rules of build tools', () => {
  for (const [rules, publishes, harmless] of [
    [
      publishing.MAVEN_PUBLISHING,
      ['clean deploy -DskipTests', 'release:perform'],
      ['clean install', 'release:perform -DdryRun=true'],
    ],
    [
      publishing.GRADLE_PUBLISHING,
      ['build publish', ':lib:publishToSonatype'],
      ['publishToMavenLocal', 'publish -m', 'build -x publish', 'assembleRelease'],
    ],
    [publishing.DOTNET_PUBLISHING, ['nuget push a.nupkg'], ['publish -c Release']],
    [publishing.MIX_PUBLISHING, ['hex.publish --yes'], ['release']],
    [publishing.RAKE_PUBLISHING, ['release'], ['build', '-T release']],
  ]) {
    const matched = (line) => Object.keys(rules).some((pattern) => matches(pattern, line.split(' ')));
    assert.deepEqual([...publishes, ...harmless].filter(matched), publishes);
  }
});
