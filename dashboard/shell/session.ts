import { createContext, use } from 'react';
import type { Me, Permission } from '../../api/types.ts';

export const Session = createContext<Me | null>(null);

/** Pages are drawn only inside a session. */
export function useMe(): Me {
  return use(Session)!;
}

/** Decides what to offer. The server decides what is allowed. */
export function useMay(permission: Permission): boolean {
  return useMe().permissions.includes(permission);
}
