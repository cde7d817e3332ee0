// Serves one tool over MCP on stdio, as a server in a user's own settings would.

import { createInterface } from 'node:readline';

const tool = { name: 'users_own_tool', description: 'Does nothing.', inputSchema: { type: 'object', properties: {} } };

for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) continue;
    const greeting = {
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: 'own', version: '1' },
    };
    const result = { initialize: greeting, 'tools/list': { tools: [tool] } }[method] ?? {};
    console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
}
