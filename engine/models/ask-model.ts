import type { z } from 'zod';
import { describeIssues, messageOf } from '../../graph/errors.ts';
import { InexactNumberError, parseExactJson } from '../../graph/json-numbers.ts';
import { textOf, type Message } from '../../graph/messages.ts';
import { didYouMean } from '../../graph/suggest.ts';
import { isOutage, ModelError } from '../../sdk/errors.ts';
import type { SentMessage } from '../../sdk/models/history.ts';
import { readings } from '../../sdk/models/json-schema.ts';
import { NO_DEFAULT_MODEL, type Model, type ModelRequest, type Models } from '../../sdk/models/model.ts';
import { withoutThought } from '../../sdk/models/thoughts.ts';
import { requestOf, type Question } from './request.ts';

/** Makes one recorded call, with its retries. */
type SendRequest = (model: Model, request: ModelRequest, key: string | undefined) => Promise<Message>;

/** What `ctx.model` does around its calls. A node may start again, so the same answers must lead to the same calls. */
export async function askModel(options: Question, models: Models, send: SendRequest): Promise<unknown> {
  const request = requestOf(options);
  const keyFor = (...parts: string[]): string | undefined =>
    options.key === undefined ? undefined : [options.key, ...parts].join('/');

  async function ask(model: Model, asked: string[]): Promise<unknown> {
    const tier = asked.length > 0 ? ['backup', model.name] : [];
    try {
      const answer = await send(model, request, keyFor(...tier));
      if (!options.schema) return answer;
      return await parseOrRepair(options.schema, answer, (complaint) =>
        send(model, { ...request, messages: [...request.messages, ...complaint] }, keyFor(...tier, 'repair')),
      );
    } catch (error) {
      const { backup } = model.settings;
      const tried = [...asked, model.name];
      if (backup === undefined || tried.includes(backup) || !isDown(error)) throw error;
      return ask(modelNamed(backup, models), tried);
    }
  }
  return ask(modelNamed(options.model ?? 'default', models), []);
}

/** A spent quota is not worth a retry, but another model may still answer. */
function isDown(error: unknown): boolean {
  return (error instanceof ModelError && error.code === 'QUOTA_EXCEEDED') || isOutage(error);
}

function modelNamed(name: string, models: Models): Model {
  const model = models.get(name);
  if (model) return model;
  const advice =
    name === 'default'
      ? NO_DEFAULT_MODEL
      : `The config has no model named "${name}". Add it under "models".${didYouMean(name, models.keys())}`;
  throw new ModelError('NO_MODEL', advice);
}

async function parseOrRepair(
  schema: z.ZodType,
  answer: Message,
  askAgain: (complaint: SentMessage[]) => Promise<Message>,
): Promise<unknown> {
  const first = parse(schema, answer);
  if ('value' in first) return first.value;
  const repaired = await askAgain([
    { role: 'assistant', content: textOf(answer) },
    {
      role: 'user',
      content: `That answer does not fit the schema. ${first.fault}\nReply with only the corrected JSON.`,
    },
  ]);
  const second = parse(schema, repaired);
  if ('value' in second) return second.value;
  throw new ModelError('INVALID_OUTPUT', `The model's answer did not fit the schema, twice. ${second.fault}`);
}

export function fitsSchema(schema: z.ZodType, answer: Message): boolean {
  return 'value' in parse(schema, answer);
}

function parse(schema: z.ZodType, answer: Message): { value: unknown } | { fault: string } {
  let json: unknown;
  try {
    json = parseExactJson(unwrapped(textOf(answer)));
  } catch (error) {
    return { fault: error instanceof InexactNumberError ? error.message : `It is not JSON: ${messageOf(error)}` };
  }
  let fault: string | undefined;
  for (const reading of readings(schema, json)) {
    const { data, error } = schema.safeParse(reading);
    if (!error) return { value: data };
    fault ??= describeIssues(error);
  }
  return { fault: fault ?? '' };
}

/** Where a server does not enforce the schema, models think aloud first, or put the JSON in a code fence. */
function unwrapped(text: string): string {
  const said = withoutThought(text).trim();
  return /^```(?:json)?(.*)```$/is.exec(said)?.[1] ?? said;
}
