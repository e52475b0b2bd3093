/** `holdpoint/ai-sdk`. It takes only types from `ai`, so it works with whichever version a project has. */
export { durableModel } from './durable/durable-model.ts';
export { durableTools } from './durable/durable-tools.ts';
export { toModelMessages } from './durable/to-model-messages.ts';
