import { useSyncExternalStore } from 'react';
import { useMe } from '../shell/session.ts';
import { keep, readKept, watchKept } from './kept.ts';

export interface Draft {
  value: string;
  set: (text: string) => void;
  /** Starts from what is kept at that moment. */
  change: (to: (now: string) => string) => void;
  onChange: (event: { target: { value: string } }) => void;
  /** Removes what has been sent, and keeps whatever was typed while it was on its way. */
  drop: (sent: string) => void;
}

/** What this person has typed under this name. It outlasts a closed dialog, another page and a reload. */
export function useDraft(name: string): Draft {
  const me = useMe();
  const key = `draft ${JSON.stringify([me.tenant, me.name, name])}`;
  const set = (text: string): void => keep(key, text);
  const change: Draft['change'] = (to) => set(to(readKept(key)));
  return {
    value: useSyncExternalStore(watchKept, () => readKept(key)),
    set,
    change,
    onChange: ({ target }) => set(target.value),
    drop: (sent) => change((now) => (now.startsWith(sent) ? now.slice(sent.length).trimStart() : now)),
  };
}
