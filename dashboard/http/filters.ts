/** A page's filters are in its URL and nowhere else. Its list, count, bulk actions and exports all read them here. */
import { useSearchParams } from 'react-router';
import type { Query } from '../../client/transport.ts';

/** Stands for a time that is half typed, or that a link has garbled. */
export const INCOMPLETE = 'incomplete';

const TIMES = ['from', 'to', 'endedFrom'];

/** The filters of these names that the URL sets. A time is sent exactly as it is read for its field. */
export function useFilters(...names: string[]): Record<string, string> {
  const [params] = useSearchParams();
  const read = (name: string, value: string): string =>
    TIMES.includes(name) ? (new Date(value).toJSON() ?? INCOMPLETE) : value;
  const given = [...params].filter(([name, value]) => value.trim() && names.includes(name));
  return Object.fromEntries(given.map(([name, value]) => [name, read(name, value)]));
}

/** Nothing may be listed, exported or acted on while this is false, since it would be more than the page says. */
export function areComplete(filters: Query): boolean {
  return TIMES.every((name) => filters[name] !== INCOMPLETE);
}

/** Changing a filter goes back to the first page. */
export function useFilter(name: string): [string, (value: string) => void] {
  const [, setParams] = useSearchParams();
  function set(value: string): void {
    const others = [...new URLSearchParams(location.search)].filter(
      ([other]) => ![name, 'cursor', 'id'].includes(other),
    );
    // Drawn at once, so that the click that took the focus from a field meets the new filters.
    setParams(value ? [...others, [name, value]] : others, { replace: true, flushSync: true });
  }
  return [useFilters(name)[name] ?? '', set];
}
