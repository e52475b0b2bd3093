/** What this browser keeps over a reload or a closed tab, for a week. */
const PREFIX = 'holdpoint-kept ';
const KEPT_MS = 7 * 86_400_000;

interface Entry {
  text: string;
  until: number;
}

const entryAt = (key: string): Entry | null => JSON.parse(localStorage.getItem(key) ?? 'null') as Entry | null;

export function readKept(name: string): string {
  return entryAt(PREFIX + name)?.text ?? '';
}

/** Empty text removes it. */
export function keep(name: string, text: string): void {
  if (text) localStorage.setItem(PREFIX + name, JSON.stringify({ text, until: Date.now() + KEPT_MS }));
  else localStorage.removeItem(PREFIX + name);
  // A browser tells only its other tabs.
  dispatchEvent(new StorageEvent('storage'));
}

export function watchKept(onChange: () => void): () => void {
  addEventListener('storage', onChange);
  return () => removeEventListener('storage', onChange);
}

export function dropOldKept(): void {
  for (const key of Object.keys(localStorage))
    if (key.startsWith(PREFIX) && entryAt(key)!.until < Date.now()) localStorage.removeItem(key);
}
