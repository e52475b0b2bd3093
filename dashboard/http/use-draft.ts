import { useSyncExternalStore } from 'react';
import { useMe } from '../shell/session.ts';
import { keep, readKept, watchKept } from './kept.ts';

export interface Draft {
  value: string;
  set: (text: string) => void;
  onChange: (event: { target: { value: string } }) => void;
  /** Removes what has been sent, and keeps whatever was typed while it was on its way. */
  drop: (sent: string) => void;
}

/** What this person has typed under this name. It outlasts a closed dialog, another page and a reload. */
export function useDraft(name: string): Draft {
  const me = useMe();
  const key = `draft ${JSON.stringify([me.tenant, me.name, name])}`;
  const set = (text: string): void => keep(key, text);
  return {
    value: useSyncExternalStore(watchKept, () => readKept(key)),
    set,
    onChange: ({ target }) => set(target.value),
    drop(sent) {
      const now = readKept(key);
      if (now.startsWith(sent)) set(now.slice(sent.length).trimStart());
    },
  };
}
