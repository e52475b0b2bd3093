import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { KeyView } from '../../api/types.ts';
import { DeleteButton } from '../ui/delete-button.tsx';

export function RevokeKey({ of: { id, name } }: { of: KeyView }): ReactNode {
  const { t } = useTranslation();
  return (
    <DeleteButton path={`/keys/${id}`} verb={t('keys.revoke')} title={t('keys.revokeTitle', { name })}>
      <Text>{t('keys.revokeHint')}</Text>
    </DeleteButton>
  );
}
