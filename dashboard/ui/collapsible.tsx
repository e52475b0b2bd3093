import { Box, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';

/** Its contents are neither drawn nor fetched until it is opened. */
export function Collapsible({ label, children }: { label: string; children: ReactNode }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <Text component="summary" c="dimmed" style={{ cursor: 'pointer' }}>
        {label}
      </Text>
      {isOpen && <Box mt={6}>{children}</Box>}
    </details>
  );
}
