import { Box, Button, Grid, Group, Kbd, Paper, Stack, Text } from '@mantine/core';
import { ArrowLeft, ArrowRight } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link, useLocation, useNavigate, useSearchParams, type To } from 'react-router';
import type { List } from '../http/use-list.ts';
import { useResource } from '../http/use-resource.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Paged } from '../ui/paged.tsx';
import { Time } from '../ui/time.tsx';
import { useIsWide } from '../ui/use-is-wide.ts';
import { useShortcuts } from '../ui/use-shortcuts.ts';

export interface Row {
  title: string;
  hint: string | null;
  badge?: ReactNode;
}

interface Props<Item, Detail> {
  list: List<Item>;
  empty: ReactNode;
  row: (item: Item) => Row;
  /** The open item is read from `<path>/<id>`, and read again for as long as it `isLive`. */
  path: string;
  isLive: (detail: Detail) => boolean;
  children: (detail: Detail) => ReactNode;
}

/**
 * A live list beside the item that is open. Only the person changes which one that is, even once it has left the list,
 * so that a click or a key never lands on something that they have not read.
 */
export function InboxList<Item extends { id: string; createdAt: string }, Detail = Item>({
  list,
  empty,
  row,
  path,
  isLive,
  children,
}: Props<Item, Detail>): ReactNode {
  const { t } = useTranslation();
  const isWide = useIsWide();
  const items = list.query.data?.data ?? [];
  const { openId, linkTo, open, previous, next } = useOpenItem(items.map(({ id }) => id));
  const detail = useResource(openId && `${path}/${encodeURIComponent(openId)}`, { isLive });
  const state: unknown = useLocation().state;
  useShortcuts({ j: () => next && open(next), k: () => previous && open(previous) });
  useEffect(() => {
    // A list from the cache may begin with something that has been dealt with since.
    if (isWide && !openId && next && !list.query.isFetching) open(next);
  });

  const rows = (
    <Paged list={list} empty={empty}>
      {() => (
        <Paper mah={isWide ? 'calc(100dvh - 260px)' : undefined} style={{ overflowY: 'auto' }}>
          {items.map((item) => (
            <Link key={item.id} to={linkTo(item.id)} state={state} className="choice" aria-current={item.id === openId}>
              <ListRow {...row(item)} at={item.createdAt} />
            </Link>
          ))}
        </Paper>
      )}
    </Paged>
  );
  if (!openId) return rows;

  return (
    <Grid>
      {isWide && (
        <Grid.Col span={4}>
          {rows}
          <Text size="xs" c="dimmed" mt="xs">
            <Kbd size="xs">J</Kbd> <Kbd size="xs">K</Kbd> {t('inbox.move')}
          </Text>
        </Grid.Col>
      )}
      <Grid.Col span={isWide ? 8 : 12}>
        <Stack gap="xs" key={openId}>
          {!isWide && (
            <Group justify="space-between">
              <Button variant="default" size="xs" leftSection={<ArrowLeft size={14} />} onClick={() => open(undefined)}>
                {t('inbox.backToList')}
              </Button>
              <Button
                variant="default"
                size="xs"
                rightSection={<ArrowRight size={14} />}
                disabled={!next}
                onClick={() => open(next)}
              >
                {t('inbox.next')}
              </Button>
            </Group>
          )}
          <Loaded query={detail}>{children}</Loaded>
        </Stack>
      </Grid.Col>
    </Grid>
  );
}

interface OpenItem {
  openId: string | null;
  previous: string | undefined;
  next: string | undefined;
  linkTo: (id: string | undefined) => To;
  open: (id: string | undefined) => void;
}

function useOpenItem(ids: string[]): OpenItem {
  const [params] = useSearchParams();
  const state: unknown = useLocation().state;
  const navigate = useNavigate();
  const openId = params.get('id');
  const index = ids.indexOf(openId ?? '');
  // Once the open item has left the list, the next is the one that took its place.
  const lastPlace = useRef(0);
  if (index >= 0 || !openId) lastPlace.current = Math.max(index, 0);

  function linkTo(id: string | undefined): To {
    const others = [...params].filter(([name]) => name !== 'id');
    return { search: String(new URLSearchParams(id ? [...others, ['id', id]] : others)) };
  }
  return {
    openId,
    previous: ids[lastPlace.current - 1],
    next: index >= 0 ? ids[index + 1] : (ids[lastPlace.current] ?? ids[0]),
    linkTo,
    open: (id) => void navigate(linkTo(id), { replace: true, state }),
  };
}

function ListRow({ title, hint, badge, at }: Row & { at: string }): ReactNode {
  return (
    <Box px="md" py="sm">
      <Text fw={500} lineClamp={2} className="prose">
        {title}
      </Text>
      <Group gap="xs" mt={2} wrap="nowrap" mih={20}>
        <Text size="xs" c="dimmed" truncate flex={1}>
          <Time at={at} />
          {hint && ` · ${hint}`}
        </Text>
        {badge}
      </Group>
    </Box>
  );
}
