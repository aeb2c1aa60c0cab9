/** The one module that names the parser, whose releases change shape often. */
export type {
  Assignment,
  Command as SimpleCommand,
  ParameterExpansionPart,
  Redirection,
  SyntaxNode as Node,
  Word,
  WordPart,
} from 'unbash';
export { forEachChild, parse } from 'unbash';
