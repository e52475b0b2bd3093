import { Stack } from '@mantine/core';
import type { ReactNode } from 'react';

export function Form({ onSubmit, children }: { onSubmit: () => void; children: ReactNode }): ReactNode {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        // React passes the event of a dialog's form on to any form that the dialog was opened from.
        event.stopPropagation();
        onSubmit();
      }}
      onKeyDown={(event) => {
        // In a field of several lines, Enter alone begins a new one.
        if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey) || event.nativeEvent.isComposing) return;
        event.preventDefault();
        event.stopPropagation();
        event.currentTarget.requestSubmit();
      }}
    >
      <Stack gap="sm">{children}</Stack>
    </form>
  );
}
