import { Box, Button, Grid, Group, Kbd, Paper, Stack, Text } from '@mantine/core';
import { ArrowLeft, ArrowRight } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link, useLocation } from 'react-router';
import type { List } from '../http/use-list.ts';
import { useResource } from '../http/use-resource.ts';
import { WordsOf } from '../text/say.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Paged } from '../ui/paged.tsx';
import { Time } from '../ui/time.tsx';
import { useIsWide } from '../ui/use-is-wide.ts';
import { useShortcuts } from '../ui/use-shortcuts.ts';
import classes from './desk.module.css';
import { useOpenItem } from './use-open-item.ts';

export interface Row {
  title: string;
  hint: string | null;
  badge?: ReactNode;
  /** Stands before the row, outside its link. */
  control?: ReactNode;
}

interface Props<Item, Detail> {
  list: List<Item>;
  empty: ReactNode;
  row: (item: Item) => Row;
  /** Stands above the rows. */
  toolbar?: ReactNode;
  /** The open item is read from `<path>/<id>`, and read again for as long as it `isLive`. */
  path: string;
  isLive: (detail: Detail) => boolean;
  children: (detail: Detail) => ReactNode;
}

/** A live list beside the item that is open. */
export function InboxList<
  Item extends { id: string; createdAt: string },
  Detail extends { agent: string } = Item & { agent: string },
>({ list, empty, row, toolbar, path, isLive, children }: Props<Item, Detail>): ReactNode {
  const { t } = useTranslation();
  const isWide = useIsWide();
  const { openId, linkTo, open, previous, next } = useOpenItem(list, { opensFirst: isWide });
  const detail = useResource(openId && `${path}/${encodeURIComponent(openId)}`, { isLive });
  const state: unknown = useLocation().state;
  useShortcuts({ j: () => next?.(), k: () => previous?.() });
  const openRow = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    openRow.current?.scrollIntoView({ block: 'nearest' });
    if (openId && !isWide) scrollTo(0, 0);
  }, [openId, isWide]);

  return (
    <Grid>
      {(isWide || !openId) && (
        <Grid.Col span={openId ? 4 : 12}>
          {toolbar}
          <Paged list={list} empty={empty}>
            {(items) => (
              <Paper className={classes.rows}>
                {items.map((item) => {
                  const { control, ...shown } = row(item);
                  const isOpen = item.id === openId;
                  return (
                    <div key={item.id} className={classes.row}>
                      {control}
                      <Link
                        ref={isOpen ? openRow : undefined}
                        to={linkTo(item.id)}
                        state={state}
                        className="choice"
                        aria-current={isOpen}
                      >
                        <ListRow {...shown} at={item.createdAt} />
                      </Link>
                    </div>
                  );
                })}
              </Paper>
            )}
          </Paged>
          {openId && (
            <Text size="xs" c="dimmed" mt="xs">
              <Kbd size="xs">J</Kbd> <Kbd size="xs">K</Kbd> {t('inbox.move')}
            </Text>
          )}
        </Grid.Col>
      )}
      {openId && (
        <Grid.Col span={isWide ? 8 : 12} data-open-item>
          <Stack gap="xs" key={openId}>
            {!isWide && (
              <Group justify="space-between">
                <Button
                  variant="default"
                  size="xs"
                  leftSection={<ArrowLeft size={14} />}
                  onClick={() => open(undefined)}
                >
                  {t('inbox.backToList')}
                </Button>
                <Button
                  variant="default"
                  size="xs"
                  rightSection={<ArrowRight size={14} />}
                  disabled={!next}
                  onClick={next}
                >
                  {t('inbox.next')}
                </Button>
              </Group>
            )}
            <Loaded query={detail}>{(item) => <WordsOf agent={item.agent}>{children(item)}</WordsOf>}</Loaded>
          </Stack>
        </Grid.Col>
      )}
    </Grid>
  );
}

function ListRow({ title, hint, badge, at }: Row & { at: string }): ReactNode {
  return (
    <Box px="md" py="sm">
      <Text fw={500} lineClamp={2} className="prose">
        {title}
      </Text>
      <Group gap={4} mt={2} mih={20}>
        <Text size="xs" c="dimmed" truncate flex="1 1 96px">
          <Time at={at} />
          {hint && ` · ${hint}`}
        </Text>
        {badge}
      </Group>
    </Box>
  );
}
