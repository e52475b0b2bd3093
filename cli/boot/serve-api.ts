import { createApi } from '../../api/app.ts';
import { signInPath } from '../../api/auth/sign-in.ts';
import { firstRequest } from '../../runtime/agents/first-request.ts';
import { offeredTools } from '../../runtime/calls/request-call.ts';
import { VERSION } from '../../runtime/package.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { findAdminKey } from './admin-key.ts';
import { greeting } from './greeting.ts';
import type { Listener } from './listen.ts';
import { routeDependencies, type Lifecycle } from './route-dependencies.ts';
import type { Settings } from './settings.ts';

interface ServeOptions extends Lifecycle {
  hasDemoShop: boolean;
  /** The first agent of the user's own config. */
  ownAgent: string | undefined;
  readsByRules: boolean;
}

/** Serves the whole API and the dashboard, and returns the greeting. */
export async function serveApi(
  listener: Listener,
  settings: Settings,
  runtime: Runtime,
  { hasDemoShop, ownAgent, readsByRules, ...lifecycle }: ServeOptions,
): Promise<string> {
  const { url } = listener;
  const adminKey = await findAdminKey(settings, runtime);
  const dependencies = routeDependencies(settings, runtime, adminKey.isStored ? undefined : adminKey.digest, lifecycle);
  const link = await dependencies.credentials.issue({ keyDigest: adminKey.digest }, { isLink: true });
  const signInUrl = (runtime.publicUrl ?? url) + signInPath(link);
  const installation = { version: VERSION, hasDemoShop, traceUrl: settings.HOLDPOINT_TRACE_URL ?? null };
  listener.serve(createApi(dependencies, installation, settings.HOLDPOINT_CORS_ORIGINS));
  const own = ownAgent === undefined ? undefined : firstRequest(runtime.agents.latest(ownAgent));
  return greeting({
    url,
    signInUrl,
    adminKey,
    hasDemoShop,
    own,
    readsByRules,
    hasGate: offeredTools(runtime).length > 0,
  });
}
