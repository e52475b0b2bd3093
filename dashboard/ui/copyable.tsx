import { ActionIcon, CopyButton, Group, Text } from '@mantine/core';
import { Check, Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';

export function Copyable({ text }: { text: string }): ReactNode {
  const { t } = useTranslation();
  return (
    <Group gap={4} wrap="nowrap" align="start">
      <Text ff="monospace" fz="xs" lh="22px" className="prose" style={{ userSelect: 'all' }}>
        {text}
      </Text>
      <CopyButton value={text}>
        {({ copied, copy }) => (
          <ActionIcon
            variant="subtle"
            color="gray"
            size={22}
            aria-label={t(copied ? 'common.copied' : 'common.copy')}
            onClick={copy}
          >
            {copied ? <Check size={13} /> : <Copy size={13} />}
          </ActionIcon>
        )}
      </CopyButton>
    </Group>
  );
}
