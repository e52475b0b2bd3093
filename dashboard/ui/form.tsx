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
    >
      <Stack gap="sm">{children}</Stack>
    </form>
  );
}
