import { createContext, use } from 'react';
import type { Me, Permission } from '../../api/types.ts';
import { errorIn, noAnswer } from '../../client/api-error.ts';

export const Session = createContext<Me | null>(null);

/** Pages are drawn only inside a session. */
export function useMe(): Me {
  return use(Session)!;
}

/** Decides what to offer. The server decides what is allowed. */
export function useMay(permission: Permission): boolean {
  return useMe().permissions.includes(permission);
}

/** These two routes are outside `/v1`, and answer with only a cookie. */
export async function changeSession(path: '/sign-in' | '/sign-out', body = {}): Promise<void> {
  const init = { method: 'POST', body: JSON.stringify(body) };
  const response = await fetch(path, init).catch((error: unknown) => Promise.reject(noAnswer(error)));
  if (!response.ok) throw await errorIn(response);
}

export async function readSignInMethods(): Promise<{ oidc: string | null }> {
  const response = await fetch('/auth/methods');
  if (!response.ok) throw await errorIn(response);
  return (await response.json()) as { oidc: string | null };
}
