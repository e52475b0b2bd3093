import { Button, Group, Stack } from '@mantine/core';
import { CalendarX } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { List } from '../http/use-list.ts';
import { Empty } from './empty.tsx';
import { Loaded } from './loaded.tsx';

interface Props<Item> {
  list: List<Item>;
  empty: ReactNode;
  children: (items: Item[]) => ReactNode;
}

export function Paged<Item>({ list: { query, isHeld, previous, next }, empty, children }: Props<Item>): ReactNode {
  const { t } = useTranslation();
  if (isHeld) return <Empty icon={CalendarX} title={t('filters.held')} />;
  return (
    <Stack gap="sm">
      <Loaded query={query}>{({ data }) => (data.length > 0 ? children(data) : empty)}</Loaded>
      {(previous ?? next) && (
        <Group justify="end" gap="xs">
          <Button variant="default" size="xs" disabled={!previous} onClick={previous}>
            {t('common.previous')}
          </Button>
          <Button variant="default" size="xs" disabled={!next} onClick={next}>
            {t('common.next')}
          </Button>
        </Group>
      )}
    </Stack>
  );
}
