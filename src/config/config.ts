/** The operator's config.json. */
import { isAbsolute } from 'node:path';
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import * as z from 'zod/mini';
import { errorMessage, Failure } from '../base/failure.ts';
import { decodeText, readIfPresent, replaceFile } from '../base/files.ts';
import { choice, describeMistake, listOf, mistakesIn, section, text } from '../base/schema.ts';
import type { StatePaths } from './paths.ts';

/** From the loosest to the strictest. */
export const MODES = ['off', 'observe', 'enforce'] as const;
export type Mode = (typeof MODES)[number];

export function strictestMode(...modes: (Mode | undefined)[]): Mode {
  return MODES.findLast((mode) => modes.includes(mode)) ?? 'off';
}

const projectPath = z.string().check(
  z.refine((path) => isAbsolute(path) || /^~[/\\]/.test(path), 'must be an absolute path'),
  z.regex(/^[^\n\r\0]*$/, 'must not hold a line break'),
);

const someOf = (item: typeof text): z.ZodMiniOptional<z.ZodMiniArray<typeof text>> =>
  z.optional(listOf(item).check(z.minLength(1, 'must not be empty: leave it out to mean all')));

const escrowSchema = section({
  recipient: text.check(z.regex(/^age1[a-z0-9]{58,}$/, 'must be an age public key, which starts with age1')),
  effects: someOf(text.check(z.toLowerCase())),
  tools: someOf(text),
});

const declarationSchema = section({
  name: z.optional(text.check(z.maxLength(120, 'must be at most 120 characters'))),
  mode: z.optional(choice(MODES)),
  policy: z.optional(text.check(z.toLowerCase())),
  tools: z.optional(listOf(text)),
  escrow: z.optional(escrowSchema),
});

const coreSchema = section({
  url: z.optional(text),
  workspace: z.optional(text),
  public_key: z.optional(text),
  proxy: z.optional(text),
  // A relative path would be found in whichever repository a hook runs in.
  ca: z.optional(text.check(z.refine(isAbsolute, 'must be the absolute path of a PEM file'))),
  policy: z.optional(text),
  tools: someOf(text),
});

const configSchema = section({
  instance: z.optional(section({ name: z.optional(z.unknown()), scope: z.optional(z.unknown()) })),
  projects: z.optional(z.record(projectPath, declarationSchema, 'must be a mapping from paths to projects')),
  core: z.optional(coreSchema),
  // src/lifecycle checks the entries, so that a gate without hooks does not pay for their schema.
  hooks: z.optional(listOf(z.unknown())),
});

export type EscrowSettings = z.infer<typeof escrowSchema>;
export type Declaration = z.infer<typeof declarationSchema>;
export type Config = z.infer<typeof configSchema>;

/** No file is an empty config. A file that cannot be used fails with `config_unreadable`, naming the line. */
export function readConfig(paths: StatePaths): Config {
  const unreadable = (place: string, problem: string): Failure =>
    new Failure('config_unreadable', `${paths.config}${place}: ${problem}. Correct the file.`);
  let source: string;
  try {
    const bytes = readIfPresent(paths.config);
    if (!bytes) return {};
    source = decodeText(bytes);
  } catch (error) {
    throw unreadable('', errorMessage(error));
  }
  const line = (offset: number): string => `, line ${source.slice(0, offset).split('\n').length}`;

  const errors: ParseError[] = [];
  const tree = parseTree(source, errors, { disallowComments: true });
  const [error] = errors;
  if (error || !tree) {
    const problem = error
      ? printParseErrorCode(error.error)
          .replace(/\B[A-Z]/g, ' $&')
          .toLowerCase()
      : 'empty';
    throw unreadable(line(error?.offset ?? 0), `not valid JSON (${problem})`);
  }
  const repeated = repeatedKey(tree);
  if (repeated) throw unreadable(line(repeated.offset), `"${repeated.value}" is given twice`);

  const parsed = configSchema.safeParse(getNodeValue(tree));
  if (parsed.success) return parsed.data;
  const [mistake = { path: [], message: 'is not valid' }] = mistakesIn(parsed.error);
  throw unreadable(line(findNodeAtLocation(tree, mistake.path)?.offset ?? 0), describeMistake(mistake));
}

function repeatedKey(node: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = child.type === 'property' ? child.children?.[0] : undefined;
    if (key && seen.has(key.value)) return key;
    seen.add(key?.value);
    const inner = repeatedKey(child);
    if (inner) return inner;
  }
  return undefined;
}

export function writeConfig(paths: StatePaths, config: Config): void {
  const parsed = configSchema.safeParse(config);
  const [mistake] = parsed.success ? [] : mistakesIn(parsed.error);
  if (mistake) throw new Failure('refused', `${describeMistake(mistake)}.`);
  replaceFile(paths.config, `${JSON.stringify(parsed.data, null, 2)}\n`);
}
