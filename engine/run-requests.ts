/** What a caller, or a node, may ask of runs. */
import { z } from 'zod';
import { describeIssues, HoldpointError } from '../graph/errors.ts';
import type { Agent } from '../sdk/agent.ts';
import { columnText, labelText, sentObject, threadKeyText, userIdText } from './text-fields.ts';

/** Few levels, since each may put some runs before those of other tenants. */
const MAX_PRIORITY = 10;
const MAX_LISTED = 200;
/** Deeper than any chain that is meant, and reached within seconds by a run that starts itself. */
const DEFAULT_DEPTH = 50;

export const submissionSchema = z
  .strictObject({
    agent: z.string().max(256),
    input: sentObject.optional().describe('Values for fields of the state.'),
    message: z.string().regex(/\S/, 'must not be blank').optional().describe('Short for one user message.'),
    userId: userIdText.nullish(),
    threadKey: threadKeyText.optional().describe('Your own name for a thread, within this agent and user.'),
    threadId: z.string().optional(),
    metadata: sentObject.optional(),
    priority: z
      .int()
      .min(-MAX_PRIORITY)
      .max(MAX_PRIORITY)
      .optional()
      .describe('Among your runs that have yet to begin, the highest goes first. The default is 0.'),
    onBusy: z.enum(['enqueue', 'reject', 'replace']).optional().describe('What to do if the thread has a run.'),
  })
  .refine((body) => body.input === undefined || body.message === undefined, 'send "input" or "message", not both')
  .refine((body) => !body.threadKey || body.threadId === undefined, 'send "threadKey" or "threadId", not both');

export type Submission = z.infer<typeof submissionSchema>;

export const listingSchema = z.strictObject({
  agent: columnText(256).optional(),
  threadKey: threadKeyText.optional(),
  parentId: z.guid().optional(),
  metadata: z.record(labelText, z.union([labelText, z.number(), z.boolean()])).optional(),
  live: z.boolean().optional(),
  limit: z.int().min(1).max(MAX_LISTED).default(20),
});

export type Listing = z.infer<typeof listingSchema>;

export const handoffSchema = z.strictObject({ reason: z.string(), summary: z.string() });

export const paymentReportSchema = z.strictObject({
  runId: z.string(),
  tool: z.string(),
  key: z.string().optional(),
  paid: z.int().nonnegative(),
});

export type CheckedReport = z.infer<typeof paymentReportSchema>;

/** Refuses a child to a run that lies this deep. */
export function checkDepth({ name, limits: { depth: limit = DEFAULT_DEPTH } }: Agent, depth: number): void {
  if (depth < limit) return;
  throw new HoldpointError(
    'DEPTH_LIMIT',
    `A chain of runs that start runs may be ${limit} deep. If this one is meant, raise "limits.depth" of agent "${name}".`,
  );
}

/** Throws a refusal, which a node can catch. */
export function requested<Value>(schema: z.ZodType<Value>, given: unknown): Value {
  const parsed = schema.safeParse(given);
  if (!parsed.success) throw new HoldpointError('INVALID_REQUEST', describeIssues(parsed.error));
  return parsed.data;
}
