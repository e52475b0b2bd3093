import { v7 as uuid } from 'uuid';
import { postedMessage } from '../../sdk/agent.ts';
import { Screen } from '../../sdk/guardrails/screen.ts';
import { agentOfThread, findThread, type Caller } from '../access/ownership.ts';
import { asRequest } from '../requests/refusal.ts';
import { once } from '../runs/idempotency.ts';
import { insertRun } from '../runs/insert-run.ts';
import type { Origin } from '../runs/submit-run.ts';
import type { Runtime } from '../runtime.ts';
import { inSpan, traceparentToStore } from '../telemetry/tracing.ts';

/** Adds an assistant message to a thread. It takes its turn as a run would, so that it never lands inside one. */
export async function postMessage(
  { db, agents, writer }: Runtime,
  caller: Caller,
  message: { threadId: string; content: string },
  { idempotencyKey: key, parent, fence }: Origin = {},
): Promise<void> {
  const { id: threadId, tenant, userId, ...thread } = await findThread(db, caller, message.threadId);
  const agent = agents.latest(agentOfThread(thread));
  const screen = new Screen(agent, 'output');
  const input = screen.update(asRequest(() => postedMessage(agent, message.content)));
  await inSpan(`post_message ${agent.name}`, {}, caller.traceparent, (span) => {
    const post = { id: uuid(), tenant, agent: agent.name, version: agent.version, userId, threadId, parent, input };
    return writer.transaction('run.submit', (write) =>
      once(write, key === undefined ? undefined : [tenant, userId, key], message, async () => {
        await fence?.(write);
        await insertRun(write, {
          ...post,
          isPost: true,
          action: 'message.posted',
          hits: screen.hits,
          requestedBy: caller.actor,
          metadata: {},
          traceparent: traceparentToStore(span),
        });
        return post.id;
      }),
    );
  });
}
