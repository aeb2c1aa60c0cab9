/** The closed vocabulary: all that the Core learns of what a call would do. Each text finishes "This call would…". */
export const EFFECTS = {
  'guard.tamper': 'change or get around the gate itself',
  'shell.run': 'run a command',
  'file.read': 'read a file',
  'file.write': 'write a file',
  'web.fetch': 'fetch a web page',
  'mcp.call': 'call an MCP tool',
  'tool.other': 'use another tool',
} as const;

export type Effect = keyof typeof EFFECTS;
