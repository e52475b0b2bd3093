import { Button } from '@mantine/core';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { withQuery, type Query } from '../../client/transport.ts';
import { areComplete } from '../http/filters.ts';

interface Props {
  /** The list's path below `/v1`. */
  of: string;
  format: 'csv' | 'jsonl';
  filters: Query;
}

export function ExportButton({ of, format, filters }: Props): ReactNode {
  const { t } = useTranslation();
  const look = {
    variant: 'default',
    size: 'xs',
    leftSection: <Download size={14} />,
    children: t('audit.exportAs', { format: format.toUpperCase() }),
  };
  if (!areComplete(filters)) return <Button {...look} disabled />;
  return <Button {...look} component="a" href={withQuery(`/v1${of}/export.${format}`, filters)} download />;
}
