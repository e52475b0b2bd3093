import type { FirstRequest } from '../../runtime/agents/first-request.ts';
import { DEMO_REQUEST } from '../demo/shop/index.ts';
import type { AdminKey } from './admin-key.ts';
import { shellQuoted } from './shell-quoting.ts';

interface Greeting {
  url: string;
  signInUrl: string;
  adminKey: AdminKey;
  hasDemoShop: boolean;
  own: FirstRequest | undefined;
  readsByRules: boolean;
  hasGate: boolean;
}

/** What a person who has just started Holdpoint needs next. */
export function greeting({ url, signInUrl, adminKey, hasDemoShop, own, readsByRules, hasGate }: Greeting): string {
  const curl = (body: object): string =>
    `curl '${url}/v1/runs?wait=10' -H "Authorization: Bearer ${adminKey.inShell}" -H 'Content-Type: application/json' -d ${shellQuoted(JSON.stringify(body))}`;
  const paragraphs = [
    `Holdpoint is ready at ${url}`,
    `Sign in (the link works once, within an hour):\n  ${signInUrl}`,
    adminKey.toShow && `Your admin key, which is not shown again:\n  ${adminKey.toShow}`,
    hasDemoShop &&
      `Ask the demo shop for a refund, then approve it in the dashboard:\n  ${curl({ agent: 'after-sales', ...DEMO_REQUEST })}`,
    own &&
      `${own.isValid ? 'Run' : 'With input that suits it, run'} "${own.body.agent}", then follow it in the dashboard:\n  ${curl(own.body)}`,
    hasGate && `Outside agents reach your tools at ${url}/mcp. Give each a key of the role "client".`,
    readsByRules && 'No model is set, so rules read the messages. Set OPENAI_API_KEY and OPENAI_MODEL to use one.',
  ];
  return `\n${paragraphs.filter(Boolean).join('\n\n')}\n\n`;
}
