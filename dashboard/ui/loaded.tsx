import { Button, Skeleton, Stack } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Failure } from './failure.tsx';

interface Props<Data> {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}

/** When a refresh fails, what was loaded before stays, under the error. */
export function Loaded<Data>({ query, children }: Props<Data>): ReactNode {
  const { t } = useTranslation();
  if (query.isPending) {
    return (
      <Stack gap="xs" miw={200} role="status" aria-label={t('common.loading')}>
        <Skeleton h={36} />
        <Skeleton h={36} />
        <Skeleton h={36} w="60%" />
      </Stack>
    );
  }
  return (
    <>
      <Failure error={query.error}>
        <Button variant="default" size="xs" mt="xs" onClick={() => void query.refetch()}>
          {t('common.tryAgain')}
        </Button>
      </Failure>
      {query.data !== undefined && children(query.data)}
    </>
  );
}
