import { useHotkeys } from '@mantine/hooks';

/** Single keys. They do nothing in a field, behind a dialog, or by being held down. */
export function useShortcuts(actions: Record<string, () => unknown>): void {
  useHotkeys(
    Object.entries(actions).map(([key, act]) => [
      key,
      (event) => {
        if (!event.repeat && !document.querySelector('[role="dialog"]')) act();
      },
    ]),
  );
}
