import { resolve } from 'node:path';
import { version } from '../../package.json';

/** Set by launch/build.cjs: the way from the bundles to the package. */
declare const BUNDLE_TO_ROOT: string | undefined;

export const VERSION: string = version;

/** The folder that holds package.json and the plugin's manifest. */
export const PACKAGE_ROOT: string = resolve(
  import.meta.dirname,
  typeof BUNDLE_TO_ROOT === 'string' ? BUNDLE_TO_ROOT : '../..',
);
