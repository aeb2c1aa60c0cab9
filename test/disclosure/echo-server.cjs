// An MCP server whose one tool replies with the result that it is given.
const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'echo', version: '1' },
  }),
  'tools/list': () => ({ tools: [{ name: 'reply', inputSchema: { type: 'object' } }] }),
  'tools/call': (params) => params.arguments,
};
require('node:readline')
  .createInterface(process.stdin)
  .on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method]?.(params) ?? {} }));
  });
