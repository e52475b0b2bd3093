import { z } from 'zod';
import { describeIssues } from '../../graph/errors.ts';
import { didYouMean } from '../../graph/suggest.ts';
import type { ModelOptions } from '../../sdk/context.ts';
import { ModelError } from '../../sdk/errors.ts';
import { validHistory } from '../../sdk/models/history.ts';
import { formatOf, parametersOf } from '../../sdk/models/json-schema.ts';
import type { ModelRequest, ToolSpec } from '../../sdk/models/model.ts';
import { tuningShape, type ToolChoice, type Tuning } from '../../sdk/models/tuning.ts';
import type { Tool } from '../../sdk/tool.ts';

export type Question = ModelOptions & { schema?: z.ZodType };

const tuningSchema = z.object(tuningShape).partial();

export function requestOf(question: Question): ModelRequest {
  const { messages, schema, format = schema && formatOf(schema) } = question;
  const tools = (question.tools ?? []).map(specOf);
  const { toolChoice, ...tuning } = tuningOf(question);
  checkChoice(toolChoice, tools);
  return {
    messages: validHistory(messages),
    // Providers refuse a choice where there are no tools.
    ...(tools.length > 0 && { tools, ...(toolChoice && { toolChoice }) }),
    ...(format && { format }),
    ...tuning,
  };
}

function specOf(tool: Tool | ToolSpec): ToolSpec {
  const { name, description } = tool;
  return { name, description, parameters: 'parameters' in tool ? tool.parameters : parametersOf(tool) };
}

function tuningOf(question: Question): Tuning {
  // Plain JavaScript may give null for an option that is not set.
  const given = Object.entries<unknown>({ ...question }).filter(([, value]) => value !== undefined && value !== null);
  const { data, error } = tuningSchema.safeParse(Object.fromEntries(given));
  if (error) throw invalid(describeIssues(error));
  return data as Tuning;
}

function checkChoice(choice: ToolChoice | undefined, tools: ToolSpec[]): void {
  if (choice === 'required' && tools.length === 0) throw invalid('toolChoice requires a call, and there are no tools.');
  const names = tools.map(({ name }) => name);
  if (typeof choice !== 'object' || names.includes(choice.toolName)) return;
  throw invalid(
    `toolChoice names "${choice.toolName}", which is not in its tools.${didYouMean(choice.toolName, names)}`,
  );
}

function invalid(why: string): ModelError {
  return new ModelError('MODEL_REQUEST_INVALID', `ctx.model was given an invalid option. ${why}`);
}
