import { useHotkeys } from '@mantine/hooks';

const TAKES_TYPING = 'textarea, select, input:not([type="checkbox"], [type="radio"])';

/** Single keys. They do nothing in a field, behind a dialog, or by being held down. A ticked box keeps the focus, and is no field. */
export function useShortcuts(actions: Record<string, () => unknown>): void {
  useHotkeys(
    Object.entries(actions).map(([key, act]) => [
      key,
      (event) => {
        if (
          event.repeat ||
          document.querySelector('[role="dialog"]') ||
          (event.target as Element).matches(TAKES_TYPING)
        )
          return;
        event.preventDefault();
        act();
      },
      { preventDefault: false },
    ]),
    [],
  );
}
