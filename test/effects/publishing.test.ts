import { test } from 'node:test';
import { assertEffects } from '../support/effects.ts';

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

test('build tools', () => {
  assertEffects({
    'package.publish': [
      'mvn clean deploy -DskipTests',
      './mvnw release:perform',
      'gradle build publish',
      './gradlew :lib:publishToSonatype',
      'dotnet nuget push a.nupkg',
      'mix hex.publish --yes',
      'rake release',
    ],
    harmless: [
      'mvn clean install',
      'mvn release:perform -DdryRun=true',
      'gradle publishToMavenLocal',
      'gradle publish -m',
      'gradle build -x publish',
      'gradle assembleRelease',
      'dotnet publish -c Release',
      'mix release',
      'rake -T release',
    ],
  });
});
