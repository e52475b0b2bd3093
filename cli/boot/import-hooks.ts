/** Hooks for Node's own loader, to which jiti leaves ES modules that need no compiling. They run in its thread. */
import type { InitializeHook, ResolveHook } from 'node:module';
import type { MessagePort } from 'node:worker_threads';

// Node hands a hook its data in no other way.
let imported: MessagePort;

export const initialize: InitializeHook<MessagePort> = (port) => void (imported = port);

/** Resolves `holdpoint` to the running copy, and reports every file that is imported. */
export const resolve: ResolveHook = async (specifier, context, next) => {
  if (/^holdpoint($|\/)/.test(specifier)) return next(specifier, { ...context, parentURL: import.meta.url });
  const resolved = await next(specifier, context);
  if (resolved.url.startsWith('file:')) imported.postMessage(resolved.url);
  return resolved;
};
