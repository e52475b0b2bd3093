// An MCP server that can be made to crash, and that does not end when its input does.
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

const server = new McpServer({ name: 'stubborn', version: '1' });
const said = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });
server.registerTool('pid', {}, () => said(process.pid));
server.registerTool('variables', {}, () => said(Object.keys(process.env)));
server.registerTool('crash', {}, () => process.exit(1));
await server.connect(new StdioServerTransport());
setTimeout(() => {}, 120_000);
